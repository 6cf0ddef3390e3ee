//! The values of settings, in Spark's spellings.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Conf;

/// Remembers which keys were asked for, so that the others can be named as ignored.
pub struct Reader<'a> {
    conf: &'a Conf,
    asked: RefCell<BTreeSet<&'static str>>,
}

impl<'a> Reader<'a> {
    pub fn new(conf: &'a Conf) -> Self {
        Self { conf, asked: RefCell::default() }
    }

    pub fn unread(&self) -> impl Iterator<Item = &'a str> {
        self.conf.keys().map(String::as_str).filter(|key| !self.asked.borrow().contains(key))
    }

    pub fn text(&self, key: &'static str) -> Option<&'a str> {
        self.asked.borrow_mut().insert(key);
        self.conf.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn flag(&self, key: &'static str) -> Result<Option<bool>> {
        self.parsed(key, "true or false", |text| text.to_ascii_lowercase().parse().ok())
    }

    pub fn port(&self, key: &'static str) -> Result<Option<u16>> {
        self.parsed(key, "a port, such as 18080", |text| text.parse().ok())
    }

    pub fn bytes(&self, key: &'static str) -> Result<Option<u64>> {
        self.parsed(key, "a size, such as 500m or 10g", bytes)
    }

    pub fn duration(&self, key: &'static str) -> Result<Option<Duration>> {
        self.parsed(key, "a time, such as 10s or 5min", duration)
    }

    fn parsed<T>(
        &self,
        key: &'static str,
        expected: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        self.text(key)
            .map(|text| parse(text).with_context(|| format!("{key} is {text}: give {expected}")))
            .transpose()
    }
}

pub fn list(text: &str) -> Vec<String> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// A proxy's prefix as links need it: empty, or a path with no final slash. `None` if it is no plain
/// path, and so could turn a link into one to another host.
pub fn prefix(text: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~%:@+=,".contains(c);
    // Spark also takes a whole URL. Links need only its path, since they stay on the client's host.
    let after_scheme = text.strip_prefix("https://").or(text.strip_prefix("http://"));
    let path = after_scheme.map_or(text, |rest| rest.split_once('/').map_or("", |(_, path)| path));
    crate::routes::segments(path).map(|part| part.chars().all(is_plain).then(|| format!("/{part}"))).collect()
}

pub fn bytes(text: &str) -> Option<u64> {
    let (number, unit) = with_unit(text)?;
    let power = ["", "k", "m", "g", "t", "p"]
        .iter()
        .position(|&known| known == unit.strip_suffix('b').unwrap_or(&unit))?;
    number.checked_mul(1 << (10 * power))
}

fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = with_unit(text)?;
    let microseconds: u64 = match unit.as_str() {
        "us" => 1,
        "ms" => 1000,
        "" | "s" => 1_000_000,
        "m" | "min" => 60_000_000,
        "h" => 3_600_000_000,
        "d" => 86_400_000_000,
        _ => return None,
    };
    number.checked_mul(microseconds).map(Duration::from_micros)
}

fn with_unit(text: &str) -> Option<(u64, String)> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_are_spelled_as_in_spark() {
        assert_eq!(["7", "7b", "2K", "3mb", "10g"].map(bytes), [7, 7, 2048, 3 << 20, 10 << 30].map(Some));
        assert_eq!(["1.5g", "g", "-1", "1x", "99999999p"].map(bytes), [None; 5]);
        let milliseconds =
            ["10", "10s", "250ms", "2min", "1H"].map(|text| duration(text).unwrap().as_millis());
        assert_eq!(milliseconds, [10_000, 10_000, 250, 120_000, 3_600_000]);
    }

    #[test]
    fn a_prefix_is_always_a_path_on_the_same_host() {
        for given in ["/a/history/", "a/history", "//a//history", "https://example.com/a/history"] {
            assert_eq!(prefix(given).unwrap(), "/a/history");
        }
        assert_eq!(prefix("/").unwrap(), "");
        assert_eq!(["/\\example.com", "/a\"><b>", "/a?b", "/a b"].map(prefix), [None, None, None, None]);
    }
}
