//! The series behind the Retention page.

use model::Application;
use model::trace::{Step, Trace};
use serde::Serialize;

use crate::simulate::{Counted, Simulator};
use crate::{Error, Limit, Limits, Report, Scenario, Shown};

/// A curve simulates about this many stages in all, so that a huge application gets fewer points.
const CURVE_WORK: usize = 600_000;

#[derive(Debug, Serialize)]
pub struct Charts {
    /// Every job of the log by id, and whether a limit takes its DAG. A job that has none to lose has `None`.
    pub jobs_lost: Vec<(u32, Option<bool>)>,
    /// The count that `retainedStages` bounds, at each time that it changes.
    pub retained_stages: Vec<(i64, u32)>,
    pub evictions: Vec<Eviction>,
    /// Values of `retainedStages`, each with the job DAGs that it keeps.
    pub curve: Vec<(u32, u32)>,
}

#[derive(Debug, Serialize)]
pub struct Eviction {
    pub time: i64,
    /// How many stages were held when it began, and how many went.
    pub count: u32,
    pub removed: u32,
}

pub fn charts(application: &Application, scenario: &Scenario) -> Result<(Report, Charts), Error> {
    let trace = application.trace()?;
    let (simulator, limits) =
        (Simulator::new(&trace, scenario.spark(application)), scenario.limits(application));
    let outcome = simulator.run(&limits);
    let report = Report::new(application, scenario, &simulator, &outcome);
    let times = step_times(&trace, application.summary.started);

    let jobs = trace.jobs.iter().zip(outcome.pages.jobs.iter().zip(&simulator.unlimited().pages.jobs));
    let mut jobs_lost: Vec<_> = jobs
        .map(|(&id, (&shown, &at_best))| (id, (at_best == Shown::Dag).then_some(shown != Shown::Dag)))
        .collect();
    jobs_lost.sort_unstable();
    let cleanups = outcome.pages.cleanups.iter();
    let evictions = cleanups
        .filter(|cleanup| matches!(cleanup.counted, Counted::StageRows | Counted::ListedStages))
        .map(|cleanup| Eviction {
            time: times[cleanup.step as usize],
            count: cleanup.count,
            removed: cleanup.removed,
        });
    let charts = Charts {
        jobs_lost,
        retained_stages: outcome
            .pages
            .stage_counts
            .iter()
            .map(|&(step, count)| (times[step as usize], count))
            .collect(),
        evictions: evictions.collect(),
        curve: curve(&simulator, &limits, report.safe[&Limit::Stages]),
    };
    Ok((report, charts))
}

/// A step that has no time of its own, or an earlier one than the last, takes the last's.
fn step_times(trace: &Trace, start: i64) -> Vec<i64> {
    let own_time = |step: &Step| match *step {
        Step::JobStart { time, .. } | Step::JobEnd { time, .. } => Some(time),
        Step::StageCompleted { stage, .. } => stage.completion_time,
        Step::StageSubmitted(_) | Step::Tasks { .. } => None,
    };
    let later = |last: &mut i64, step| {
        *last = own_time(step).map_or(*last, |time| time.max(*last));
        Some(*last)
    };
    trace.steps.iter().scan(start, later).collect()
}

fn curve(simulator: &Simulator, limits: &Limits, safe: u32) -> Vec<(u32, u32)> {
    let trace = simulator.index.trace;
    let points = (CURVE_WORK / (trace.attempts.len() + trace.steps.len()).max(1)).clamp(6, 120) as u64;
    let spread = (0..=points).map(|point| (u64::from(safe) * point / points) as u32);
    let mut values: Vec<_> =
        spread.chain([safe.saturating_sub(1), limits[Limit::Stages].min(safe)]).collect();
    values.sort_unstable();
    values.dedup();
    let kept = |value| {
        simulator
            .pages(&limits.with(Limit::Stages, value))
            .jobs
            .iter()
            .filter(|&&shown| shown == Shown::Dag)
            .count()
    };
    values.into_iter().map(|value| (value, kept(value) as u32)).collect()
}
