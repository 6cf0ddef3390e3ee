//! What the drawing and the text both say of stages and RDDs.

use std::cmp::Reverse;

use model::format::{bytes, count, counted, duration, id_ranges, shorten};
use model::{Application, Determinism, Job, Metric, Rdd, ScopeRef, Stage, StageStatus};
use rustc_hash::FxHashMap;

use crate::stages::{Dag, Part, Vertex};

/// Real scopes nest two or three deep. Of more, the innermost are kept.
const DEEPEST_SCOPE: usize = 6;

/// The description that the program gave the job, or else the call site of its action.
pub fn job_title<'a>(app: &'a Application, job: &Job) -> &'a str {
    job.description
        .map(|text| app.text(text).trim_start())
        .filter(|text| !text.is_empty())
        .unwrap_or(app.text(job.name))
}

/// The first line, and not too much of it: an RDD's name can be a whole query plan.
pub fn brief(text: &str) -> String {
    shorten(text.trim_start(), 100).lines().next().unwrap_or_default().trim_end().to_owned()
}

/// PySpark's call sites hold a whole path, of which a card has room only for the end.
pub fn call_site(text: &str) -> String {
    let text = shorten(text, 400);
    let line = text.lines().next().unwrap_or_default();
    match line.split_once(" at /").and_then(|(action, path)| Some((action, path.rsplit('/').next()?))) {
        Some((action, file)) => brief(&format!("{action} at {file}")),
        None => brief(line),
    }
}

pub fn rdd_name(app: &Application, rdd: &Rdd) -> String {
    format!("{} [{}]", brief(app.text(rdd.name)), rdd.id)
}

/// Like `ShuffledRDD [4] (reduceByKey)`.
pub fn describe_rdd(app: &Application, rdd: &Rdd) -> String {
    match rdd.scope {
        Some(scope) => format!("{} ({})", rdd_name(app, rdd), scope_name(app, scope)),
        None => rdd_name(app, rdd),
    }
}

pub fn scope_name(app: &Application, scope: ScopeRef) -> String {
    brief(app.text(app.scope(scope).name))
}

/// Outermost first.
pub fn scopes(app: &Application, rdd: &Rdd) -> Vec<ScopeRef> {
    let outward = std::iter::successors(rdd.scope, |&scope| app.scope(scope).parent);
    let mut scopes: Vec<_> = outward.take(DEEPEST_SCOPE).collect();
    scopes.reverse();
    scopes
}

pub const UNORDERED: &str = "unordered";

pub fn rdd_marks(rdd: &Rdd) -> Vec<&'static str> {
    let marks = [
        (rdd.cached, "cached"),
        (rdd.barrier, "barrier"),
        (rdd.determinism == Determinism::Unordered, UNORDERED),
        (rdd.determinism == Determinism::Indeterminate, "indeterminate"),
    ];
    marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
}

/// The operations that made these RDDs, commonest first, each with how many it made.
pub fn operations<'a>(app: &Application, rdds: impl Iterator<Item = &'a Rdd>) -> Vec<(String, usize)> {
    let mut counts = FxHashMap::default();
    for rdd in rdds {
        let name = rdd.scope.map_or(rdd.name, |scope| app.scope(scope).name);
        let (made, first) = counts.entry(name).or_insert((0, rdd.id));
        (*made, *first) = (*made + 1, rdd.id.min(*first));
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, (made, first))| (Reverse(made), first));
    counts.into_iter().take(3).map(|(name, (made, _))| (brief(app.text(name)), made)).collect()
}

/// Like `500 × map`.
pub fn times((operation, made): &(String, usize)) -> String {
    format!("{} × {operation}", count(made))
}

pub fn stage_name(stage: &Stage) -> String {
    match stage.key.attempt {
        0 => format!("Stage {}", stage.key.id),
        attempt => format!("Stage {} (attempt {attempt})", stage.key.id),
    }
}

/// Like `Complete · 4.2 s · 200 tasks`, or `Skipped · done by stage 7`.
pub fn outcome(vertex: &Vertex) -> String {
    let stage = vertex.stage;
    let status = match (vertex.part, stage.status) {
        (Part::Skipped(Some(key)), _) if key == stage.key => {
            return "Skipped · ran for an earlier job".to_owned();
        }
        (Part::Skipped(Some(key)), _) => return format!("Skipped · done by stage {}", key.id),
        (Part::Skipped(None), _) | (_, StageStatus::Skipped) => "Skipped",
        (_, StageStatus::Pending) => "Pending",
        (_, StageStatus::Active) => "Running",
        (_, StageStatus::Complete) => "Complete",
        (_, StageStatus::Failed) => "Failed",
    };
    let mut parts = vec![status.to_owned()];
    parts.extend(stage.duration().filter(|_| !vertex.is_skipped()).map(duration));
    parts.push(counted(stage.task_count, "task"));
    parts.join(" · ")
}

/// Like `Shuffle read 1.2 MiB · write 80 KiB`.
pub fn shuffle_sizes(vertex: &Vertex) -> Option<String> {
    let metrics = &vertex.stage.work().metrics;
    let sizes = [("read", metrics.shuffle_read_bytes()), ("write", metrics[Metric::ShuffleWriteBytes])];
    let parts: Vec<_> = sizes
        .iter()
        .filter(|(_, size)| *size > 0)
        .map(|(way, size)| format!("{way} {}", bytes(*size)))
        .collect();
    (!parts.is_empty() && !vertex.is_skipped()).then(|| format!("Shuffle {}", parts.join(" · ")))
}

/// How many stages a group hides, and their ids.
pub fn stage_group(dag: &Dag, members: &[usize]) -> (String, String) {
    let kind = if dag.stages[members[0]].is_skipped() { "skipped stage" } else { "more stage" };
    (counted(members.len(), kind), id_ranges(members.iter().map(|&at| dag.stages[at].stage.key.id.into())))
}
