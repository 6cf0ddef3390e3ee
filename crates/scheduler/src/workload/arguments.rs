//! The evaluated arguments of one call. Each operation takes those it knows; any left over is a mistake.

use std::sync::Arc;

use super::builder::MAX_PARTITIONS;
use crate::lineage::{Fault, RddId, Work};

/// Why a call cannot be made. The interpreter adds its line.
pub type Outcome<T> = Result<T, String>;

const DEFAULT_SECONDS: f64 = 0.1;
const DEFAULT_ERROR: &str = "java.lang.IllegalStateException: simulated failure";
/// Bounds times, sizes and factors, which keeps the log's numbers far inside 64 bits.
const MAX_NUMBER: f64 = 1e6;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Number(f64),
    Text(&'a str),
    Rdd(RddId),
}

pub struct Arguments<'a> {
    operation: &'a str,
    given: Vec<(Option<&'a str>, Argument<'a>)>,
    /// The keys that the operation asked for, to list when it is given another.
    known: Vec<&'static str>,
}

impl<'a> Arguments<'a> {
    pub fn new(operation: &'a str, given: Vec<(Option<&'a str>, Argument<'a>)>) -> Self {
        Self { operation, given, known: Vec::new() }
    }

    pub fn rdds(&mut self) -> Vec<RddId> {
        let mut rdds = Vec::new();
        self.given.retain(|given| match *given {
            (None, Argument::Rdd(rdd)) => {
                rdds.push(rdd);
                false
            }
            _ => true,
        });
        rdds
    }

    pub fn other_rdd(&mut self) -> Outcome<RddId> {
        match self.rdds()[..] {
            [other] => Ok(other),
            _ => Err(format!("`{0}` takes one other RDD, as in `left.{0}(right)`", self.operation)),
        }
    }

    pub fn partitions(&mut self) -> Outcome<Option<u32>> {
        match self.plain_number("partitions", f64::from(MAX_PARTITIONS))? {
            Some(count) if count < 1.0 || count.fract() != 0.0 => {
                Err(format!("`partitions` must be a whole number from 1 up, not {count}"))
            }
            count => Ok(count.map(|count| count as u32)),
        }
    }

    pub fn required_partitions(&mut self) -> Outcome<u32> {
        let operation = self.operation;
        self.partitions()?
            .ok_or_else(|| format!("`{operation}` needs a count of partitions: `{operation}(8)`"))
    }

    /// A number given as `key = ...`.
    pub fn number(&mut self, key: &'static str) -> Outcome<Option<f64>> {
        as_number(key, self.take(key, |_| false), MAX_NUMBER)
    }

    /// A number given as `key = ...`, or with no key.
    pub fn plain_number(&mut self, key: &'static str, max: f64) -> Outcome<Option<f64>> {
        as_number(key, self.take(key, |plain| matches!(plain, Argument::Number(_))), max)
    }

    /// A text given as `key = ...`, or with no key.
    pub fn plain_text(&mut self, key: &'static str) -> Outcome<Option<&'a str>> {
        as_text(key, self.take(key, |plain| matches!(plain, Argument::Text(_))))
    }

    /// The options that every source, transformation and action takes.
    pub fn work(&mut self) -> Outcome<Work> {
        let millis = 1000.0 * self.number("seconds")?.unwrap_or(DEFAULT_SECONDS);
        let skew = self.number("skew")?.unwrap_or(1.0);
        let failures = match self.take("fail", |_| false) {
            None => None,
            Some(Argument::Text("always")) => Some(u32::MAX),
            Some(Argument::Number(count)) if count.fract() == 0.0 => Some(count as u32),
            Some(_) => return Err("`fail` must be a count of attempts, or \"always\"".to_owned()),
        };
        let error = as_text("error", self.take("error", |_| false))?;
        if failures.is_none() && error.is_some() {
            return Err("`error` needs `fail`, which says how many attempts throw it".to_owned());
        }
        let error = error.unwrap_or(DEFAULT_ERROR);
        let (class, message) = (error.split_once(": ").filter(|(class, _)| !class.contains(' ')))
            .unwrap_or(("java.lang.RuntimeException", error));
        let fault =
            |failures| Arc::new(Fault { failures, class: class.to_owned(), message: message.to_owned() });
        Ok(Work { millis, skew, fault: failures.map(fault) })
    }

    pub fn finish(self) -> Outcome<()> {
        let extra = match self.given.first() {
            None => return Ok(()),
            Some((Some(key), _)) if self.known.contains(key) => format!("`{key}` twice"),
            Some((Some(key), _)) => format!("`{key}`"),
            Some((None, Argument::Number(number))) => format!("the number {number}"),
            Some((None, Argument::Text(text))) => format!("the text \"{text}\""),
            Some((None, Argument::Rdd(_))) => "an RDD".to_owned(),
        };
        let options = if self.known.is_empty() { "none".to_owned() } else { self.known.join(", ") };
        Err(format!("`{}` does not take {extra}; its options are: {options}", self.operation))
    }

    fn take(&mut self, key: &'static str, fits_plain: impl Fn(Argument) -> bool) -> Option<Argument<'a>> {
        self.known.push(key);
        let fits =
            |&(given, value): &(Option<&str>, _)| given.map_or(fits_plain(value), |given| given == key);
        let position = self.given.iter().position(fits)?;
        Some(self.given.remove(position).1)
    }
}

fn as_number(key: &str, argument: Option<Argument>, max: f64) -> Outcome<Option<f64>> {
    match argument {
        None => Ok(None),
        Some(Argument::Number(number)) if number <= max => Ok(Some(number)),
        Some(_) => Err(format!("`{key}` must be a number of at most {max}")),
    }
}

fn as_text<'a>(key: &str, argument: Option<Argument<'a>>) -> Outcome<Option<&'a str>> {
    match argument {
        None => Ok(None),
        Some(Argument::Text(text)) => Ok(Some(text)),
        Some(_) => Err(format!("`{key}` must be text in quotes")),
    }
}
