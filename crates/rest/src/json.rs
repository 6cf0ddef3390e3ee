//! Writes an answer as it is made, so that one of any size takes a fixed amount of memory.

use std::io::Write;

use jiff::Timestamp;
use jiff::tz::Offset;
use model::{PEAK_NAMES, Peaks};
use serde::Serialize;
use web::{Opened, Reply, Result};

const SEND_AT: usize = 64 << 10;

/// Every value is written with a comma after it, which the end of its object or list takes back.
pub struct Json<'a> {
    buffer: Vec<u8>,
    out: &'a mut dyn Write,
}

/// An answer of one JSON value.
pub fn reply(write: impl FnOnce(&mut Json<'_>) -> Result<()> + 'static) -> Result<Reply> {
    Ok(Reply::json_stream(move |out| {
        let mut json = Json { buffer: Vec::with_capacity(8 << 10), out };
        write(&mut json)?;
        json.buffer.pop();
        Ok(json.out.write_all(&json.buffer)?)
    }))
}

/// An answer about an application. An error that comes before much is written is still sent as one.
pub fn about(
    opened: &Opened,
    write: impl FnOnce(&mut Json<'_>, &model::Application) -> Result<()> + 'static,
) -> Result<Reply> {
    let app = opened.app.clone();
    reply(move |json| write(json, &app))
}

impl Json<'_> {
    /// One of our own names, which needs no escapes.
    #[inline]
    pub fn key(&mut self, key: &'static str) -> &mut Self {
        self.buffer.push(b'"');
        self.buffer.extend_from_slice(key.as_bytes());
        self.buffer.extend_from_slice(b"\":");
        self
    }

    pub fn text_key(&mut self, key: &str) -> &mut Self {
        self.value(key);
        self.buffer.pop();
        self.buffer.push(b':');
        self
    }

    pub fn value(&mut self, value: impl Serialize) {
        serde_json::to_writer(&mut self.buffer, &value).expect("numbers, strings and their lists are JSON");
        self.buffer.push(b',');
    }

    #[inline]
    pub fn put(&mut self, key: &'static str, value: impl Serialize) {
        self.key(key).value(value);
    }

    /// Spark leaves out what it does not have.
    pub fn maybe(&mut self, key: &'static str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.put(key, value);
        }
    }

    /// As `2027-01-02T16:30:50.865GMT`.
    pub fn date(&mut self, key: &'static str, millis: impl Into<Option<i64>>) {
        let Some(millis) = millis.into() else { return };
        let time = Offset::UTC.to_datetime(Timestamp::from_millisecond(millis).unwrap_or_default());
        write!(self.key(key).buffer, "\"{time:.3}GMT\",").expect("a vector takes any bytes");
    }

    pub fn map<K: AsRef<str>>(
        &mut self,
        key: &'static str,
        entries: impl IntoIterator<Item = (K, impl Serialize)>,
    ) {
        self.key(key).object(|json| {
            entries.into_iter().for_each(|(key, value)| json.text_key(key.as_ref()).value(value))
        });
    }

    pub fn pairs(&mut self, key: &'static str, pairs: &[(String, String)]) {
        self.map(key, pairs.iter().map(|(key, value)| (key, value)));
    }

    pub fn peaks(&mut self, key: &'static str, peaks: Option<&Peaks>) {
        if let Some(peaks) = peaks {
            self.key(key)
                .object(|json| PEAK_NAMES.iter().zip(peaks).for_each(|(name, peak)| json.put(name, peak)));
        }
    }

    pub fn object<T>(&mut self, members: impl FnOnce(&mut Self) -> T) -> T {
        self.enclose(*b"{}", members)
    }

    /// A short list of objects.
    pub fn objects<T>(&mut self, items: impl IntoIterator<Item = T>, mut members: impl FnMut(&mut Self, T)) {
        self.enclose(*b"[]", |json| {
            items.into_iter().for_each(|item| json.object(|json| members(json, item)))
        });
    }

    /// A list of objects that may be long, and is sent on as it grows.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut members: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.enclose(*b"[]", |json| {
            items.into_iter().try_for_each(|item| {
                json.send()?;
                json.object(|json| members(json, item))
            })
        })
    }

    /// Passes on what is written, if that is much. Call it only where another value is sure to follow.
    pub fn send(&mut self) -> Result<()> {
        if self.buffer.len() >= SEND_AT {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn enclose<T>(&mut self, [open, close]: [u8; 2], content: impl FnOnce(&mut Self) -> T) -> T {
        self.buffer.push(open);
        let result = content(self);
        self.buffer.pop_if(|last| *last == b',');
        self.buffer.extend_from_slice(&[close, b',']);
        result
    }
}
