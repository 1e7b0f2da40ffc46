//! The devices of this machine and of others, behind one door.

use std::sync::Arc;

use serde::Serialize;
use tokio::task::JoinSet;

use crate::local::{Local, Process};
use crate::nats::{self, Remote, Remotes};
use crate::task::{Description, Listing, Reply, Task};
use crate::{NatsOptions, PoolError, PoolOptions};

/// A device's identity, health and load.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
#[schema(as = Device)]
#[non_exhaustive]
pub struct DeviceInfo {
    pub name: String,
    pub product: String,
    /// The newest target environment that the device takes.
    pub target_env: String,
    pub remote: bool,
    pub healthy: bool,
    #[schema(required)]
    pub fault: Option<String>,
    /// The workers that are started and idle.
    pub ready: usize,
    /// The jobs that are running or waiting.
    pub load: usize,
    /// Which of `files`, `memory` and `system_calls` are confined.
    pub confinement: Vec<String>,
    /// Whether modules may use buffer device addresses.
    pub device_addresses: bool,
    /// The Vulkan layers that are turned on.
    pub layers: Vec<String>,
    /// A Vulkan Profiles file.
    #[serde(skip)]
    pub profile: String,
}

#[derive(Clone)]
pub(crate) enum Device {
    Local(Arc<Local>),
    Remote(Arc<Remote>),
}

impl Device {
    pub fn description(&self) -> &Description {
        match self {
            Self::Local(local) => &local.description,
            Self::Remote(remote) => &remote.description,
        }
    }

    pub async fn submit(&self, task: Arc<Task>) -> Result<Reply, PoolError> {
        match self {
            Self::Local(local) => local.submit(task).await,
            Self::Remote(remote) => remote.submit(&task).await,
        }
    }

    fn fault(&self) -> Option<String> {
        match self {
            Self::Local(local) => local.fault(),
            Self::Remote(remote) => remote.fault(),
        }
    }

    fn info(&self) -> DeviceInfo {
        let (ready, load) = match self {
            Self::Local(local) => (local.ready(), local.load()),
            Self::Remote(remote) => remote.ready_and_load(),
        };
        let Description { name, product, minor, profile, confinement, device_addresses, layers } =
            self.description().clone();
        let (remote, fault) = (matches!(self, Self::Remote(_)), self.fault());
        let (target_env, healthy) = (format!("vulkan1.{minor}"), fault.is_none());
        DeviceInfo {
            name,
            product,
            target_env,
            remote,
            healthy,
            fault,
            ready,
            load,
            confinement,
            device_addresses,
            layers,
            profile,
        }
    }
}

/// Vulkan devices, each behind worker processes. Dropping the pool kills them.
pub struct Pool {
    local: Vec<Arc<Local>>,
    /// Why `local` is empty.
    absence: String,
    complaints: Vec<String>,
    remotes: Option<Arc<Remotes>>,
    _tasks: JoinSet<()>,
}

impl Pool {
    /// Finds the devices and starts their workers. Finding none is not an error until one is needed.
    pub async fn start(options: &PoolOptions) -> Result<Self, PoolError> {
        let mut tasks = JoinSet::new();
        let listed = match options.workers {
            0 => Err("this machine's are turned off".into()),
            _ => Process::start(options, None).await,
        };
        let (Listing { devices, complaints }, absence) = match listed {
            Ok((process, listing)) => {
                process.finish().await;
                let said: String =
                    listing.complaints.iter().map(|complaint| format!("; {complaint}")).collect();
                (listing, format!("the Vulkan loader lists none of version 1.1 or later{said}"))
            }
            Err(reason) => (Listing::default(), reason),
        };
        let local =
            devices.into_iter().map(|found| Arc::new(Local::start(found, options, &mut tasks))).collect();
        let remotes = match &options.nats {
            Some(nats) => Some(Remotes::watch(nats, options.queue, &mut tasks).await?),
            None => None,
        };
        Ok(Self { local, absence, complaints, remotes, _tasks: tasks })
    }

    /// Offers this machine's devices to the pools on a NATS server until `stop`, then finishes the jobs under way.
    pub async fn share(&self, nats: &NatsOptions, stop: impl Future<Output = ()>) -> Result<(), PoolError> {
        if self.local.is_empty() {
            return Err(PoolError::NoDevices(self.absence.clone()));
        }
        nats::share(nats, &self.local, stop).await
    }

    /// Waits until each local device has a worker ready or is taken out, so that its health is known.
    pub async fn warm(&self) {
        while self.local.iter().any(|local| local.ready() + local.load() == 0 && local.fault().is_none()) {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    }

    fn all(&self) -> Vec<Device> {
        let remote = self.remotes.iter().flat_map(|remotes| remotes.list()).map(Device::Remote);
        self.local.iter().cloned().map(Device::Local).chain(remote).collect()
    }

    /// What this machine's Vulkan loader says of the drivers and layers that it could not use.
    pub fn complaints(&self) -> &[String] {
        &self.complaints
    }

    /// Every device, healthy or not.
    pub fn devices(&self) -> Vec<DeviceInfo> {
        self.all().iter().map(Device::info).collect()
    }

    /// The devices that `names` picks: each by its name, every healthy one by `all`, the first by no name.
    pub fn select(&self, names: &[String]) -> Result<Vec<DeviceInfo>, PoolError> {
        Ok(self.pick(names)?.iter().map(Device::info).collect())
    }

    pub(crate) fn pick(&self, names: &[String]) -> Result<Vec<Device>, PoolError> {
        let mut all = self.all();
        if all.is_empty() {
            return Err(PoolError::NoDevices(self.absence.clone()));
        }
        all.sort_by_cached_key(|device| device.fault().is_some());
        if names.is_empty() || names.iter().any(|name| name == "all") {
            let healthy = all.iter().filter(|device| device.fault().is_none()).count();
            all.truncate(if names.is_empty() { 1 } else { healthy.max(1) });
            return Ok(all);
        }
        let known: Vec<_> = all.iter().map(|device| device.description().name.clone()).collect();
        let mut picked = Vec::new();
        for name in names {
            // A remote device also answers to its name without the `@digest`.
            let index = known.iter().position(|known| known == name || known.split('@').next() == Some(name));
            let index =
                index.ok_or_else(|| PoolError::UnknownDevice { name: name.clone(), known: known.clone() })?;
            if !picked.contains(&index) {
                picked.push(index);
            }
        }
        Ok(picked.into_iter().map(|index| all[index].clone()).collect())
    }
}
