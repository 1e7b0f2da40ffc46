//! What the service counts. No metric holds anything of a module, not even its name.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use spirule_device::DeviceInfo;

type Label<V> = [(&'static str, V); 1];

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answer {
    route: String,
    status: u16,
}

pub(crate) struct Metrics {
    registry: Registry,
    next_id: AtomicU64,
    requests: Family<Answer, Histogram>,
    pub modules: Family<Label<&'static str>, Counter>,
    pub runs: Family<Label<&'static str>, Counter>,
    pub refused_connections: Counter,
    device_health: Family<Label<String>, Gauge>,
    device_load: Family<Label<String>, Gauge>,
}

fn register<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("spirule");
        let r = &mut registry;
        let durations = Family::<Answer, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(1e-4, 4.0, 10))
        });
        Self {
            // A random start keeps replicas' ids apart.
            next_id: RandomState::new().hash_one(0).into(),
            requests: register(r, "request_duration_seconds", "Requests by route and status", durations),
            modules: register(r, "modules", "Validated modules by verdict", Family::default()),
            runs: register(r, "runs", "Device runs by outcome", Family::default()),
            refused_connections: register(
                r,
                "refused_connections",
                "Connections past the limit",
                Counter::default(),
            ),
            device_health: register(r, "device_healthy", "Whether a device takes jobs", Family::default()),
            device_load: register(r, "device_load", "Jobs that are running or waiting", Family::default()),
            registry,
        }
    }

    pub fn render(&self, devices: &[DeviceInfo]) -> String {
        self.device_health.clear();
        self.device_load.clear();
        for device in devices {
            let label = [("device", device.name.clone())];
            self.device_health.get_or_create(&label).set(device.healthy.into());
            self.device_load.get_or_create(&label).set(device.load as i64);
        }
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("writing to a string does not fail");
        page
    }

    pub fn count_request(&self, route: String, status: u16, elapsed: Duration) {
        self.requests.get_or_create(&Answer { route, status }).observe(elapsed.as_secs_f64());
    }

    pub fn new_request_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }
}
