//! What /metrics tells Prometheus. It names no application, since it is open to all.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use catalog::Catalog;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};
use web::{Error, Reply, Result};

pub struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, String); 2], Counter>,
    durations: Histogram,
}

impl Metrics {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        let (requests, durations) = (Family::default(), Histogram::new(exponential_buckets(0.001, 4.0, 8)));
        let mut registry = Registry::with_prefix("dagback");
        registry.register("requests", "Requests, by route and status", requests.clone());
        let help = "Time until a request's status is sent";
        registry.register_with_unit("request_duration", help, Unit::Seconds, durations.clone());
        registry.register_collector(Box::new(OfCatalog(catalog)));
        Self { registry, requests, durations }
    }

    pub fn note_request(&self, route: &str, status: u16, duration: Duration) {
        self.requests.get_or_create(&[("route", route.to_owned()), ("status", status.to_string())]).inc();
        self.durations.observe(duration.as_secs_f64());
    }

    pub fn reply(&self) -> Result<Reply> {
        let mut body = String::new();
        text::encode(&mut body, &self.registry).map_err(Error::internal)?;
        Ok(Reply::bytes("application/openmetrics-text; version=1.0.0; charset=utf-8", body.into_bytes()))
    }
}

struct OfCatalog(Arc<Catalog>);

impl fmt::Debug for OfCatalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OfCatalog")
    }
}

impl Collector for OfCatalog {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        self.0.measures().into_iter().try_for_each(|measure| {
            let (counter, gauge) = (ConstCounter::new(measure.value), ConstGauge::new(measure.value as i64));
            let metric: &dyn EncodeMetric = if measure.is_counter { &counter } else { &gauge };
            metric.encode(encoder.encode_descriptor(
                measure.name,
                measure.help,
                None,
                metric.metric_type(),
            )?)
        })
    }
}
