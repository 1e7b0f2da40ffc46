//! Metrics, request ids and the access log. None of them holds anything of a module, not even its name.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use spirule_device::DeviceInfo;

use crate::access::Caller;
use crate::app::App;

const REQUEST_ID: &str = "x-request-id";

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

    /// The id that a proxy gave the request, if it is plain, else a new one.
    fn request_id(&self, request: &Request) -> HeaderValue {
        let plain = |id: &&HeaderValue| {
            (1..=64).contains(&id.len())
                && id.as_bytes().iter().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(c))
        };
        request.headers().get(REQUEST_ID).filter(plain).cloned().unwrap_or_else(|| {
            let id = format!("{:016x}", self.next_id.fetch_add(1, Ordering::Relaxed));
            HeaderValue::try_from(id).expect("hex digits make a header value")
        })
    }
}

/// Middleware around every request.
pub(crate) async fn observe(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let (id, method) = (app.metrics.request_id(&request), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().map_or("unmatched", MatchedPath::as_str).to_owned();
    let mut response = next.run(request).await;
    let (status, elapsed) = (response.status().as_u16(), start.elapsed());
    tracing::info!(
        request_id = id.to_str().ok(),
        method = method.as_str(),
        route,
        status,
        micros = elapsed.as_micros() as u64,
        token = response.extensions().get::<Caller>().map(|caller| &*caller.0),
    );
    app.metrics.requests.get_or_create(&Answer { route, status }).observe(elapsed.as_secs_f64());
    response.headers_mut().insert(REQUEST_ID, id);
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
