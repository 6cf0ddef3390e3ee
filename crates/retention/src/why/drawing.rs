//! Spark sends the whole DAG, and its script in the browser fails to draw it.

use model::format::{counted, shorten};
use model::{Application, Rdd, Stage, StageStatus};

use super::case::Case;
use super::{Cause, Finding};
use crate::Shown;
use crate::simulate::Target;

/// The rows on the first page of a job's table of stages.
const TABLE_ROWS: usize = 100;
/// The browser lays a DAG out in one go, in a time that grows faster than a stage does.
const TOO_MANY_RDDS: usize = 1000;

pub fn find(case: &Case) -> Option<Finding> {
    stage_link(case).or_else(|| quote(case)).or_else(|| size(case)).or_else(|| old_log(case))
}

/// From 3.0 to 3.5 a label is HTML, and an RDD's name goes into it as it is.
pub fn damaged_label(case: &Case) -> Option<String> {
    let version = case.simulator.spark.version;
    let affected = version.at_least(3, 0, 0) && !version.at_least(4, 0, 0) && case.shown() == Shown::Dag;
    let opens_a_tag = |name: &str| {
        name.split('<')
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "!/?".contains(c)))
    };
    let rdd = rdds(case.application, case.stage().filter(|_| affected)?)
        .find(|rdd| opens_a_tag(case.application.text(rdd.name)))?;
    Some(format!(
        "Part of RDD {}'s label is missing in Spark {version}, which takes the < in its name for HTML.",
        rdd.id
    ))
}

/// The script takes each stage's link from the table row of its attempt 0, and throws if there is none.
fn stage_link(case: &Case) -> Option<Finding> {
    let (simulator, version) = (case.simulator, case.simulator.spark.version);
    let Some(Target::Job(job)) = case.target.filter(|_| !version.at_least(2, 4, 7)) else { return None };
    let linked = simulator.ungreyed_stages(job).into_iter().map(|stage| simulator.index.stage_id(stage));
    let last_attempts: Vec<&Stage> = linked.filter_map(|id| case.application.attempts(id).last()).collect();
    let completed = last_attempts.iter().filter(|stage| stage.status == StageStatus::Complete).count();
    let retried = last_attempts.iter().filter(|stage| stage.key.attempt > 0);
    let retried = retried.min_by_key(|stage| (stage.job_ids.len(), stage.key));
    // Up to 2.2, opening the page of a job that skipped a stage greys it on every other job's too.
    let may_be_greyed = !version.has_status_store() && retried.is_some_and(|stage| stage.job_ids.len() > 1);
    let why_not = match retried {
        _ if completed > TABLE_ROWS => {
            format!(
                "This job completed {}, and the table's first page holds {TABLE_ROWS}.",
                counted(completed, "stage")
            )
        }
        Some(stage) => {
            format!("Stage {} was retried, and the table lists only its last attempt.", stage.key.id)
        }
        None => return None,
    };
    let mut reason = format!(
        "It is a fault in Spark's script, which takes each stage's link from the table row of its first attempt, and stops \
         when there is none. {why_not}"
    );
    let likely = may_be_greyed && completed <= TABLE_ROWS;
    if likely {
        reason += " It may draw once someone has opened the page of another job that skipped that stage.";
    }
    Some(stops(case, Finding { likely, ..Finding::certain(Cause::DrawingStageLink, reason) }))
}

/// Before 3.0 the script turns `&quot;` into a quote before it parses the graph.
fn quote(case: &Case) -> Option<Finding> {
    let application = case.application;
    if case.simulator.spark.version.at_least(3, 0, 0) {
        return None;
    }
    let (rdd, text) = all_rdds(case).find_map(|rdd| {
        let scopes = std::iter::successors(rdd.scope, |&scope| application.scope(scope).parent);
        let texts =
            [rdd.name, rdd.call_site].into_iter().chain(scopes.map(|scope| application.scope(scope).name));
        Some((rdd, texts.map(|text| application.text(text)).find(|text| text.contains("&quot;"))?))
    })?;
    let reason = format!(
        "It is a fault in Spark's script before 3.0: the text &quot; in a label ends the label early, and the graph no longer \
         parses. RDD {} has the label {}",
        rdd.id,
        shorten(text, 80)
    );
    Some(stops(case, Finding::certain(Cause::DrawingLabel, reason)))
}

fn size(case: &Case) -> Option<Finding> {
    let largest = stages(case).filter_map(<[Stage]>::first).max_by_key(|stage| stage.rdds.len())?;
    (largest.rdds.len() >= TOO_MANY_RDDS).then(|| {
        let reason = format!(
            "Stage {} has {}. Spark lays them all out in the browser, which at that size most likely hangs the tab for a minute or more.",
            largest.key.id,
            counted(largest.rdds.len(), "RDD")
        );
        stops(case, Finding::likely(Cause::DrawingSize, reason))
    })
}

fn old_log(case: &Case) -> Option<Finding> {
    all_rdds(case).all(|rdd| rdd.parent_ids.is_none()).then(|| {
        let reason = "The log is from before Spark 1.4, which is when logs began to hold each RDD's parents and scope.";
        let shows = format!("{} draws {}'s stages with no edges.", case.who(), case.subject);
        Finding::certain(Cause::OldLog, reason.into()).showing(Shown::PartialDag, shows)
    })
}

fn stops(case: &Case, finding: Finding) -> Finding {
    let shows = format!(
        "{} sends {}'s whole DAG, but the browser leaves it blank or half drawn, with no message.",
        case.who(),
        case.subject
    );
    finding.showing(Shown::Dag, shows)
}

/// The attempts of each stage in the DAG.
fn stages<'a>(case: &'a Case) -> impl Iterator<Item = &'a [Stage]> {
    case.stages().map(|stage| case.application.attempts(case.simulator.index.stage_id(stage)))
}

fn all_rdds<'a>(case: &'a Case) -> impl Iterator<Item = &'a Rdd> {
    stages(case).filter_map(<[Stage]>::first).flat_map(|stage| rdds(case.application, stage))
}

fn rdds<'a>(application: &'a Application, stage: &'a Stage) -> impl Iterator<Item = &'a Rdd> {
    stage.rdds.iter().map(|&rdd| application.rdd(rdd))
}
