//! From a line of text to an event.

use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Event, Text, in_order};

/// Spark treats the two differently: it refuses a log for the first, and stops reading at the second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    NotJson(String),
    /// JSON, but without the fields that its kind of event has.
    WrongShape(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotJson(cause) => write!(out, "not valid JSON: {cause}"),
            Self::WrongShape(cause) => write!(out, "not a usable event: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

pub fn decode(line: &str) -> Result<Event<'_>, Error> {
    let (name, rest) = split_name(line)?;
    Event::read(name, Line { text: line, after_name: rest })
}

/// [`decode`] with serde_json alone. It defines what a line means: tests hold `decode` to it.
pub fn decode_plainly(line: &str) -> Result<Event<'_>, Error> {
    Event::read(name_of(line)?, Line { text: line, after_name: None })
}

/// The line's `Event` member. Cheap where it comes first, as it does in whatever Spark writes.
pub fn name_of(line: &str) -> Result<Text<'_>, Error> {
    split_name(line).map(|(name, _)| name)
}

fn split_name(line: &str) -> Result<(Text<'_>, Option<&str>), Error> {
    #[derive(Deserialize)]
    struct Named<'a> {
        #[serde(rename = "Event", borrow)]
        name: Text<'a>,
    }

    match in_order::leading_name(line) {
        Some((name, rest)) => Ok((name.into(), Some(rest))),
        None => Line { text: line, after_name: None }.plainly().map(|Named { name }| (name, None)),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    text: &'a str,
    after_name: Option<&'a str>,
}

impl<'a> Line<'a> {
    #[inline]
    pub(crate) fn quickly<T: Deserialize<'a>>(self) -> Result<T, Error> {
        match self.after_name.and_then(in_order::rest_of_object) {
            Some(event) => Ok(event),
            None => self.plainly(),
        }
    }

    #[inline(never)]
    pub(crate) fn plainly<T: Deserialize<'a>>(self) -> Result<T, Error> {
        let mut json = serde_json::Deserializer::from_str(self.text);
        // Only a plan nests without bound, and it has a limit of its own.
        json.disable_recursion_limit();
        T::deserialize(&mut json)
            .and_then(|event| json.end().map(|()| event))
            .map_err(|error| self.explain(&error))
    }

    fn explain(self, error: &serde_json::Error) -> Error {
        // The message may quote the line, which can be huge and can hold a secret.
        let cause = |error: &serde_json::Error| {
            let message = error.to_string();
            let reason = message.split(['"']).next().unwrap_or_default();
            let reason = reason.split(" at line ").next().unwrap_or_default();
            format!("{} at column {}", reason.trim_end(), error.column())
        };
        match serde_json::from_str::<IgnoredAny>(self.text) {
            Ok(_) => Error::WrongShape(cause(error)),
            Err(syntax) => Error::NotJson(cause(&syntax)),
        }
    }
}

/// Replaces what Java can write and Rust's strings cannot hold: bytes that are not UTF-8, and the
/// escape of half a surrogate pair. Each becomes U+FFFD.
pub fn repair(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line);
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(text.len());
    let mut rest = &*text;
    while let Some(at) = rest.find('\\') {
        repaired.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, replacement) = match unit(rest) {
            Some(0xD800..=0xDBFF) if matches!(unit(&rest[6..]), Some(0xDC00..=0xDFFF)) => (12, None),
            Some(0xD800..=0xDFFF) => (6, Some("\\ufffd")),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        repaired.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    repaired + rest
}
