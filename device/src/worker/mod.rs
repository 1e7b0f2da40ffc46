//! The worker process: confines itself, opens one device for one task, does it, and exits.
//!
//! An `unsafe` block without a comment makes plain Vulkan calls, with structures that outlive them. The modules were
//! validated and their layout reflected; whatever a driver does beyond that stays inside this process.

#![allow(unsafe_code)]

mod buffers;
#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod confine;
mod descriptors;
mod device;
mod draw;
#[cfg(target_os = "linux")]
mod drivers;
mod execute;
mod images;
mod limits;
mod loader;
mod matrices;
mod needs;
mod physical;
mod scene;
mod structs;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use spirule_rules::{Profile, built_in};
use spirule_spirv::{Facts, Module, capability};

use self::device::Device;
use self::physical::Physical;
use crate::reflect;
use crate::task::{self, Description, Greeting, Listing, Reply, Setup, Task};

/// The whole life of a worker process. A program that makes a [`Pool`](crate::Pool) calls this when it is
/// started with [`PoolOptions::arguments`](crate::PoolOptions::arguments).
pub fn worker_main() -> io::Result<()> {
    let mut replies = take_stdout()?;
    let mut send = |frame: Vec<u8>| replies.write_all(&frame);
    let setup: Setup = receive()?;
    // Landlock binds only threads that start after it, so it comes before the driver's.
    let hides_files = confine::files();
    let Some(name) = &setup.device else { return send(task::frame(&list(&setup, hides_files))) };
    let (physical, profile) = match prepare(name) {
        Ok(prepared) => prepared,
        Err(reason) => return send(task::frame(&Greeting::Err(reason))),
    };
    send(task::frame(&Greeting::Ok(Listing::default())))?;

    let task: Task = receive()?;
    std::thread::spawn(|| {
        // The pipe closes when the pool dies, which then can no longer stop an endless shader.
        let _ = io::stdin().read(&mut [0]);
        std::process::abort()
    });
    send(task::frame(&"accepted"))?;
    let device = open(&physical, &profile, &task, &setup);
    // A driver may need anything to open a device. It sees the modules only after this.
    confine::memory(setup.memory_bytes);
    confine::system_calls();
    send(task::frame(&"opened"))?;
    send(task::frame(&device.map_or_else(Reply::Unsupported, |device| execute::perform(&device, &task))))
}

/// Keeps the pipe for replies from a driver that prints: its output goes to standard error instead.
fn take_stdout() -> io::Result<File> {
    #[cfg(unix)]
    let pipe = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let pipe = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    // SAFETY: both are open. On Windows, the C runtime also makes the copy the process's standard output.
    match unsafe { libc::dup2(2, 1) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(pipe.into()),
    }
}

fn list(setup: &Setup, hides_files: bool) -> Greeting {
    let found = physical::find()?;
    let applied = [
        ("files", hides_files),
        ("memory", confine::memory(setup.memory_bytes)),
        ("system_calls", confine::system_calls()),
    ];
    let describe = |device: &Physical| Description {
        name: device.name.clone(),
        product: device.product.clone(),
        minor: device.minor,
        profile: device.profile().to_string(),
        confinement: applied.iter().filter(|(_, ok)| *ok).map(|(name, _)| name.to_string()).collect(),
        device_addresses: setup.device_addresses,
        layers: device.layers(),
    };
    Ok(Listing { devices: found.iter().map(describe).collect(), complaints: loader::complaints() })
}

/// Does all that can be done before the task is known, and finds out whether the device opens at all.
fn prepare(name: &str) -> Result<(Physical, Profile), String> {
    let physical =
        physical::find()?.into_iter().find(|device| device.name == name).ok_or("the device is gone")?;
    physical.open(BTreeSet::new(), false)?.close();
    let profile = Profile::parse(&physical.profile().to_string(), None).map_err(|error| error.to_string())?;
    Ok((physical, profile))
}

/// Opens the device with just what the task needs, or says what it lacks.
fn open(physical: &Physical, profile: &Profile, task: &Task, setup: &Setup) -> Result<Device, String> {
    let rulebook = built_in::rulebook();
    let decode = |stage: &task::Stage| {
        let module =
            Module::from_words(rulebook.grammar(), stage.module.clone()).map_err(|it| it.to_string())?;
        Ok(reflect::specialized(&module, &task.spec_constants))
    };
    let modules = task.stages.iter().map(decode).collect::<Result<Vec<_>, String>>()?;
    limits::check(physical, profile, task, &modules)?;
    let switches = physical.switches();
    let follows_pointers =
        |module| Facts::new(module).has_capability(capability::PhysicalStorageBufferAddresses);
    if task.has_addresses() || modules.iter().any(follows_pointers) {
        let is_there = physical.minor > 1 || switches.contains("VK_KHR_buffer_device_address");
        if !(setup.device_addresses && is_there && switches.contains("bufferDeviceAddress")) {
            return Err("the device lacks bufferDeviceAddress, or it is turned off".into());
        }
    }
    let offer = needs::Offer { minor: physical.minor, profile, switches: &switches };
    let mut needed = needs::of(task, &modules, &offer);
    for module in &modules {
        needed.extend(matrices::needed_feature(physical, module)?.map(String::from));
    }
    physical.open(needed, task.stage_flags() != ash::vk::ShaderStageFlags::COMPUTE.as_raw())
}

fn receive<T: DeserializeOwned>() -> io::Result<T> {
    let mut prefix = [0; 4];
    io::stdin().read_exact(&mut prefix)?;
    let mut body = vec![0; task::checked_length(prefix)?];
    io::stdin().read_exact(&mut body)?;
    task::decode(&body)
}
