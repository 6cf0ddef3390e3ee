//! Numbers as Spark words them. Its API gives SQL metrics only in this form, so clients parse it.

use crate::format::count;
use crate::{MetricKind, MetricValue};

impl MetricValue {
    /// For example `total (min, med, max (stageId: taskId))\n18 ms (9 ms, 9 ms, 9 ms (stage 0.0: task 1))`.
    pub fn in_spark_words(&self, kind: &MetricKind) -> String {
        const HEADING: &str = "(min, med, max (stageId: taskId))";
        let word = |value| kind.in_spark_words(value);
        let spread = || {
            let place = self
                .greatest_in
                .map_or("driver".into(), |at| format!("stage {}: task {}", at.stage, at.task_id));
            format!("({}, {}, {} ({place}))", word(self.least), word(self.median), word(self.greatest))
        };
        match kind {
            MetricKind::Other(name) if name.starts_with("v2Custom") => match name.strip_prefix(SPARKS_OWN) {
                Some(_) => count(self.total),
                // Only the data source's class knows how to combine its values, and Spark lacks it too.
                None => "N/A".to_owned(),
            },
            _ if self.count <= 1 => word(self.total),
            MetricKind::Average => format!("{HEADING}:\n{}", spread()),
            _ => format!("total {HEADING}\n{} {}", word(self.total), spread()),
        }
    }
}

const SPARKS_OWN: &str = "v2Custom_org.apache.spark.sql.execution.";

impl MetricKind {
    /// One value, with its unit.
    pub fn in_spark_words(&self, value: i64) -> String {
        match self {
            Self::Sum => count(value),
            Self::Size => bytes(value),
            Self::Milliseconds => duration(value),
            Self::Nanoseconds => duration(value / 1_000_000),
            Self::Average if value % 10 == 0 => count(value / 10),
            Self::Average => format!("{}.{}", count(value / 10), value % 10),
            Self::Other(_) => format!("[unknown] {}", count(value)),
        }
    }
}

/// A unit is used from twice its size.
fn bytes(size: i64) -> String {
    let power = (1..=6).rev().find(|power| size >= 2 << (10 * power)).unwrap_or(0);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power];
    format!("{} {unit}", half_up(size as f64 / (1_u64 << (10 * power)) as f64, 1))
}

/// Spark divides in single precision, which decides how a value such as 1,050 ms is rounded.
fn duration(millis: i64) -> String {
    let in_units = |unit: f32, places| half_up(f64::from(millis as f32 / unit), places);
    match millis {
        ..1000 => format!("{millis} ms"),
        1000..60_000 => format!("{} s", in_units(1e3, 1)),
        60_000..3_600_000 => format!("{} m", in_units(6e4, 1)),
        _ => format!("{} h", in_units(3.6e6, 2)),
    }
}

/// Java rounds a half away from zero, where Rust's formatting rounds it to even.
fn half_up(value: f64, places: usize) -> String {
    let scale = 10_f64.powi(places as i32);
    format!("{:.places$}", (value * scale).round() / scale)
}
