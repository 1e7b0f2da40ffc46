//! The worker process: confines itself, opens one device, does one task, and exits.

#![allow(unsafe_code)]

#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod confine;
mod execute;
mod physical;
mod structs;

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;

use crate::task::{self, Greeting, Setup, Task};

/// The whole life of a worker process. A program that makes a [`Pool`](crate::Pool) calls this when it is
/// started with [`PoolOptions::arguments`](crate::PoolOptions::arguments).
pub fn worker_main() -> io::Result<()> {
    let mut replies = confine::take_stdout()?;
    let mut send = |frame: Vec<u8>| replies.write_all(&frame).and_then(|()| replies.flush());
    let setup: Setup = receive()?;
    let (greeting, device): (Greeting, _) = match start(&setup) {
        Ok((descriptions, device)) => (Ok(descriptions), device),
        Err(reason) => (Err(reason), None),
    };
    send(task::frame(&greeting))?;
    if let Some(device) = device {
        let task: Task = receive()?;
        std::thread::spawn(|| {
            // The pipe closes when the pool dies, which then can no longer stop an endless shader.
            let _ = io::stdin().read(&mut [0]);
            std::process::abort()
        });
        send(task::frame(&"accepted"))?;
        send(task::frame(&execute::perform(&device, &task)))?;
    }
    Ok(())
}

fn start(setup: &Setup) -> Result<(Vec<task::Description>, Option<physical::Device>), String> {
    // Landlock binds only threads that start after it, so it comes before the driver's.
    let files = confine::files();
    let found = physical::find()?;
    let chosen = match &setup.device {
        Some(name) => Some(found.iter().find(|device| device.name == *name).ok_or("the device is gone")?),
        None => None,
    };
    let device = chosen.map(|device| device.open(setup.device_addresses)).transpose()?;
    let applied = [
        ("files", files),
        ("memory", confine::memory(setup.memory_bytes)),
        ("system_calls", confine::system_calls()),
    ];
    let confinement: Vec<_> =
        applied.iter().filter(|(_, ok)| *ok).map(|(name, _)| name.to_string()).collect();
    let describe = |device: &physical::Physical| task::Description {
        name: device.name.clone(),
        product: device.product.clone(),
        minor: device.minor,
        profile: device.profile().to_string(),
        confinement: confinement.clone(),
        device_addresses: setup.device_addresses,
    };
    Ok((if device.is_some() { Vec::new() } else { found.iter().map(describe).collect() }, device))
}

fn receive<T: DeserializeOwned>() -> io::Result<T> {
    let mut prefix = [0; 4];
    io::stdin().read_exact(&mut prefix)?;
    let mut body = vec![0; task::checked_length(prefix)?];
    io::stdin().read_exact(&mut body)?;
    task::decode(&body)
}
