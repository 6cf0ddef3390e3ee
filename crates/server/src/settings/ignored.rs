//! Why a setting of Spark's history server means nothing here.

/// By the start of the key. The first match counts.
const REASONS: &[(&str, &str)] = &[
    ("spark.history.fs.cleaner.", "dagback never deletes a log"),
    ("spark.history.fs.driverlog.", "dagback never deletes a log"),
    ("spark.history.fs.eventLog.rolling.maxFilesToRetain", "dagback never compacts a log"),
    ("spark.history.fs.eventLog.rolling.compaction.", "dagback never compacts a log"),
    ("spark.history.fs.eventLog.maxLineLength", "it only tells the Retention page what Spark would skip"),
    ("spark.history.store.path", "dagback never writes in Spark's store, and keeps its own in --store"),
    ("spark.history.store.", "dagback has a store of its own"),
    ("spark.history.retainedApplications", "open applications are bounded in bytes, by --memory"),
    ("spark.history.ui.maxApplications", "the list has pages"),
    ("spark.history.", "it has no meaning here"),
    ("spark.ssl.enabled", "dagback speaks plain HTTP: let a reverse proxy add TLS"),
    ("spark.ssl.historyServer.enabled", "dagback speaks plain HTTP: let a reverse proxy add TLS"),
    ("spark.acls.enable", "as in Spark, only spark.history.ui.acls.enable turns access control on"),
];

/// `None` for a key that is not about a history server at all, as most in spark-defaults.conf are not.
pub fn reason(key: &str) -> Option<&'static str> {
    if logs::StorageSettings::reads(key) {
        return None;
    }
    REASONS.iter().find(|(start, _)| key.starts_with(start)).map(|&(_, reason)| reason)
}
