//! Figures and times as pages show them. All times are UTC, so that a page reads the same for everyone.

use jiff::Timestamp;
pub use model::format::{bytes, count, counted, duration, shorten};

fn in_pattern(milliseconds: i64, pattern: &str) -> String {
    Timestamp::from_millisecond(milliseconds)
        .map_or_else(|_| milliseconds.to_string(), |at| at.strftime(pattern).to_string())
}

pub fn time(milliseconds: i64) -> String {
    in_pattern(milliseconds, "%Y-%m-%d %H:%M:%S")
}

pub fn date(milliseconds: i64) -> String {
    in_pattern(milliseconds, "%Y-%m-%d")
}

/// A mark on a time axis whose marks are `step` apart.
pub fn tick(milliseconds: i64, step: i64) -> String {
    let pattern = match step {
        ..1000 => "%H:%M:%S%.3f",
        1000..60_000 => "%H:%M:%S",
        60_000..10_800_000 => "%H:%M",
        _ => "%b %-d %H:%M",
    };
    in_pattern(milliseconds, pattern)
}

pub fn nanoseconds(nanoseconds: i64) -> String {
    duration(nanoseconds / 1_000_000)
}
