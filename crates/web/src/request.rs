//! What every handler is given.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Error, Query, Result};

/// The server's settings, as far as they shape an answer.
#[derive(Debug, Clone, Default)]
pub struct Site {
    /// `spark.history.ui.title`.
    pub title: Option<String>,
    /// `spark.history.custom.executor.log.url`: a template for the links to executors' logs.
    pub executor_log_url: Option<String>,
    /// Whether that template also applies to running applications.
    pub executor_log_url_while_running: bool,
    /// The retention limits among the server's settings, by their Spark names.
    pub retention: BTreeMap<String, String>,
    /// The server's own `spark.redaction.regex`, known to compile.
    pub redaction: Option<String>,
}

impl Site {
    /// The template for `Executor::logs_under`, if it applies to this application.
    pub fn log_template(&self, app: &model::Application) -> Option<&str> {
        let applies = app.summary.ended.is_some() || self.executor_log_url_while_running;
        self.executor_log_url.as_deref().filter(|_| applies)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub site: Arc<Site>,
    /// What a reverse proxy puts before every path: empty, or like `/a/history`. Every link starts with it.
    pub prefix: String,
    /// The path as it was sent, without the prefix.
    pub path: String,
    /// The decoded values of the route's `{names}`.
    pub captures: Vec<(String, String)>,
    pub query: Query,
}

impl Request {
    pub fn capture(&self, name: &str) -> Option<&str> {
        self.captures.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// An id in the path. As in Spark, one that is no number is a 404 whose text is the path.
    pub fn id<T: FromStr>(&self, name: &str) -> Result<T> {
        self.capture(name).and_then(|text| text.parse().ok()).ok_or_else(|| Error::not_found(&self.path))
    }

    /// The address of `path`, which starts with a slash, as the client must ask for it.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// This request's address with some parameters replaced. An empty value removes its parameter.
    pub fn link_with(&self, changes: &[(&str, &str)]) -> String {
        format!("{}{}{}", self.prefix, self.path, self.query.with(changes))
    }
}

/// Percent-encodes text from a log for use as one path segment, or as a parameter's value.
pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}
