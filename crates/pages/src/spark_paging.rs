//! Old links into Spark's paged tables. Spark has a table for each status; we have one with a filter.

use web::{Query, Request};

/// Spark's table, ours, and the status that Spark's holds.
const TABLES: [(&str, &str, &str); 9] = [
    ("activeJob", "job", "running"),
    ("completedJob", "job", "succeeded"),
    ("failedJob", "job", "failed"),
    ("activeStage", "stage", "active"),
    ("pendingStage", "stage", "pending"),
    ("completedStage", "stage", "complete"),
    ("skippedStage", "stage", "skipped"),
    ("failedStage", "stage", "failed"),
    ("task", "task", ""),
];

/// How Spark's title of a column starts, and our title.
const COLUMNS: [(&str, &str); 12] = [
    ("Job Id", "Job"),
    ("Stage Id", "Stage"),
    ("Pool Name", "Pool"),
    ("ID", "Task"),
    ("Launch Time", "Launched"),
    ("Executor ID", "Executor"),
    ("Locality Level", "Locality"),
    ("Input Size", "Input"),
    ("Output Size", "Output"),
    ("Shuffle Read Size", "Shuffle read"),
    ("Shuffle Write Size", "Shuffle write"),
    ("Errors", "Error"),
];

/// The request as our own links would have put it.
pub fn translate(request: &Request) -> Request {
    let mut changes: Vec<(String, &str)> = Vec::new();
    for (theirs, ours, status) in TABLES {
        let given = |suffix: &str| request.query.text(&format!("{theirs}.{suffix}"));
        let sort = given("sort").map(|title| {
            COLUMNS.iter().find(|(start, _)| title.starts_with(start)).map_or(title, |column| column.1)
        });
        if theirs == ours {
            changes.extend(sort.map(|sort| (format!("{ours}.sort"), sort)));
        } else if ["sort", "desc", "page", "pageSize"].into_iter().any(|suffix| given(suffix).is_some()) {
            let by_id = matches!(sort, Some("Job" | "Stage")).then_some("true");
            let size = given("pageSize").or(Some("100"));
            changes = vec![("status".to_owned(), status)];
            for (suffix, value) in [
                ("sort", sort),
                ("desc", given("desc").or(by_id)),
                ("page", given("page")),
                ("pageSize", size),
            ] {
                changes.push((format!("{ours}.{suffix}"), value.unwrap_or_default()));
            }
        }
    }
    let is_theirs =
        |name: &str| TABLES.iter().any(|(theirs, ours, _)| theirs != ours && name.starts_with(theirs));
    let dropped = request.query.pairs().filter(|(name, _)| is_theirs(name)).map(|(name, _)| (name, ""));
    let changes: Vec<_> =
        changes.iter().map(|(name, value)| (name.as_str(), *value)).chain(dropped).collect();
    Request { query: Query::parse(&request.query.with(&changes)[1..]), ..request.clone() }
}
