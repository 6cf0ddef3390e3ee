//! Hides secrets, as `spark.redaction.regex` does: a match in a key or its value replaces the value.

use std::borrow::Cow;
use std::sync::LazyLock;

use events::{Pairs, Properties, Text};
use regex::Regex;
use serde_json::value::RawValue;

/// Spark 4.3's default.
pub const DEFAULT_PATTERN: &str = "(?i)secret|password|token|access[.]?key|credential";
pub const REDACTED: &str = "*********(redacted)";

/// The members that hold settings, by event. Spark leaves the class path alone, and so do we.
const SETTINGS: [(&str, &[&str]); 4] = [
    (
        "SparkListenerEnvironmentUpdate",
        &["Spark Properties", "Hadoop Properties", "System Properties", "Metrics Properties"],
    ),
    ("SparkListenerJobStart", &["Properties"]),
    ("SparkListenerStageSubmitted", &["Properties"]),
    ("org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart", &["modifiedConfigs"]),
];

/// The server's pattern, and the application's own once its environment has been seen.
#[derive(Clone, Debug)]
pub struct Redactor {
    of_server: Regex,
    of_application: Option<Regex>,
}

impl Default for Redactor {
    fn default() -> Self {
        static DEFAULT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(DEFAULT_PATTERN).expect("it is a pattern"));
        Self { of_server: DEFAULT.clone(), of_application: None }
    }
}

impl Redactor {
    pub fn new(pattern: &str) -> Result<Self, regex::Error> {
        Ok(Self { of_server: Regex::new(pattern)?, of_application: None })
    }

    pub fn pattern(&self) -> &str {
        self.of_server.as_str()
    }

    pub(crate) fn learn(&mut self, spark_properties: &Properties<'_>) {
        // A pattern usually matches its own text, and then Spark has redacted it too.
        if let Some(pattern) = spark_properties.get("spark.redaction.regex").filter(|&text| text != REDACTED)
        {
            self.of_application = Regex::new(pattern).ok();
        }
    }

    fn matches(&self, text: &str) -> bool {
        self.of_server.is_match(text) || self.of_application.as_ref().is_some_and(|own| own.is_match(text))
    }

    pub(crate) fn value<'a>(&self, key: &str, value: &'a str) -> &'a str {
        if self.matches(key) || self.matches(value) { REDACTED } else { value }
    }

    pub(crate) fn get<'a>(&self, properties: &'a Properties<'_>, key: &str) -> Option<&'a str> {
        properties.get(key).map(|value| self.value(key, value))
    }

    /// Owned, and in order of key.
    pub(crate) fn all(&self, properties: &Properties<'_>) -> model::Pairs {
        let mut pairs = crate::texts::sorted(properties);
        for (key, value) in &mut pairs {
            if self.value(key, value) == REDACTED {
                *value = REDACTED.to_owned();
            }
        }
        pairs
    }

    /// A log's line, without its line ending, fit to hand out. Give it every line, in order.
    /// `None` for a broken line that may hold a secret, since there is no telling where that ends.
    pub fn line<'a>(&mut self, line: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let rewritten = match simdutf8::basic::from_utf8(line).ok().and_then(|text| self.rewrite(text)) {
            Some(rewritten) => rewritten,
            None => {
                let text = events::repair(line);
                self.rewrite(&text).or_else(|| (!self.matches(&text)).then_some(None))?
            }
        };
        Some(rewritten.map_or(Cow::Borrowed(line), Cow::Owned))
    }

    /// `None` if the line cannot be read, and `Some(None)` if it needs no change.
    fn rewrite(&mut self, line: &str) -> Option<Option<Vec<u8>>> {
        let name = events::name_of(line).ok()?;
        let Some((_, holders)) = SETTINGS.iter().find(|(event, _)| *event == &*name) else {
            // A line that was cut short can run on into another event.
            let glued = line
                .get(1..)
                .is_some_and(|rest| memchr::memmem::find(rest.as_bytes(), b"{\"Event\":").is_some());
            return (!glued).then_some(None);
        };
        let members: Pairs<'_, &RawValue> = serde_json::from_str(line).ok()?;
        if let Some((_, spark)) = members.iter().find(|(key, _)| &**key == "Spark Properties") {
            self.learn(&serde_json::from_str(spark.get()).ok()?);
        }
        let mut changed = false;
        let mut rewritten = Vec::new();
        for (key, raw) in members.iter() {
            let mut value = Cow::Borrowed(*raw);
            if holders.contains(&&**key) {
                let mut settings: Properties<'_> = serde_json::from_str(raw.get()).ok()?;
                for (key, text) in &mut settings.0 {
                    if &**text != REDACTED && self.value(key, text) == REDACTED {
                        *text = Text::from(REDACTED);
                        changed = true;
                    }
                }
                value = Cow::Owned(serde_json::value::to_raw_value(&settings).ok()?);
            }
            rewritten.push((key.clone(), value));
        }
        if changed { serde_json::to_vec(&Pairs(rewritten)).ok().map(Some) } else { Some(None) }
    }
}
