//! The worker's side: announces this machine's devices and answers calls for them.

use std::sync::Arc;

use async_nats::{Client, Message};
use futures_util::StreamExt;
use futures_util::stream::select_all;
use sha2::{Digest, Sha256};
use tokio::task::JoinSet;

use super::connect::connect;
use super::inspect::Inspector;
use super::link::Link;
use super::{ANNOUNCE, Announcement, HELLO, PULSE, Request, Response, failure, subject};
use crate::local::Local;
use crate::task::{self, Reply, Task};
use crate::{NatsOptions, PoolError};

pub(crate) async fn share(
    nats: &NatsOptions,
    devices: &[Arc<Local>],
    stop: impl Future<Output = ()>,
) -> Result<(), PoolError> {
    let client = connect(nats).await?;
    let worker = client.new_inbox();
    let digest = |device: &Arc<Local>| format!("{:.8x}", Sha256::digest(task::encode(&device.description)));
    let digests: Vec<_> = devices.iter().map(digest).collect();
    let mut subscriptions = Vec::new();
    for (device, digest) in devices.iter().zip(&digests) {
        let calls = client.queue_subscribe(subject(digest), "workers".into()).await.map_err(failure)?;
        let inspector = Arc::new(Inspector::new(&device.description).map_err(|error| {
            PoolError::Unavailable { device: device.description.name.clone(), reason: error.to_string() }
        })?);
        subscriptions.push(calls.map(move |call| (device.clone(), inspector.clone(), call)));
        tracing::info!(device = format!("{}@{digest}", device.description.name), "sharing");
    }
    let mut calls = select_all(subscriptions);
    let mut hellos = client.subscribe(HELLO).await.map_err(failure)?;
    let mut pulses = tokio::time::interval(PULSE);
    let mut answers = JoinSet::new();
    let mut stop = std::pin::pin!(stop);
    loop {
        tokio::select! {
            () = &mut stop => break,
            Some((device, inspector, call)) = calls.next() => {
                answers.spawn(answer(client.clone(), device, inspector, call));
                continue;
            }
            Some(_) = answers.join_next() => continue,
            Some(_) = hellos.next() => {}
            _ = pulses.tick() => {}
        }
        for (device, digest) in devices.iter().zip(&digests).filter(|(device, _)| device.fault().is_none()) {
            let (worker, digest) = (worker.clone(), digest.clone());
            let announcement = Announcement { worker, digest, ready: device.ready(), load: device.load() };
            // While the server is away, the client's queue fills up; the loop must still hear `stop`.
            let _ = tokio::time::timeout(PULSE, client.publish(ANNOUNCE, task::encode(&announcement).into()))
                .await;
        }
    }
    drop(calls);
    answers.join_all().await;
    let _ = tokio::time::timeout(PULSE, client.flush()).await;
    Ok(())
}

async fn answer(
    client: Client,
    device: Arc<Local>,
    inspector: Arc<Inspector>,
    call: Message,
) -> std::io::Result<()> {
    let mut link = Link::accept(&client, call).await?;
    let response = match link.receive::<Request>().await? {
        Request::Describe => Response::Described(device.description.clone()),
        Request::Run(task) => {
            tracing::info!(device = device.description.name, "took a job");
            link.pulse_during(run(&device, inspector, Arc::new(task)))
                .await?
                .map_or(Response::Refused, Response::Ran)
        }
    };
    link.send(&response).await
}

async fn run(device: &Local, inspector: Arc<Inspector>, task: Arc<Task>) -> Result<Reply, PoolError> {
    let inspected = task.clone();
    let verdict = tokio::task::spawn_blocking(move || inspector.inspect(&inspected)).await;
    match verdict.unwrap_or_else(|panic| Err(panic.to_string())) {
        Ok(()) => device.submit(task).await,
        Err(why) => {
            tracing::warn!(device = device.description.name, "refused a job");
            Ok(Reply::Unsupported(format!("the remote worker refuses the job: {why}")))
        }
    }
}
