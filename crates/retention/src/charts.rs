//! The series behind the Retention page.

use model::Application;
use model::trace::{Step, Trace};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::scenario::Spark;
use crate::simulate::{Counted, Simulator};
use crate::{Limit, Report, Scenario, Shown};

/// A curve simulates about this many stages in all, so that a huge application gets fewer points.
const CURVE_WORK: usize = 600_000;

#[derive(Debug, Serialize)]
pub struct Charts {
    /// Every job of the log by id, and whether a limit takes its DAG. A job that has none to lose has `None`.
    pub jobs_lost: Vec<(u32, Option<bool>)>,
    /// The count that `retainedStages` bounds, at each time that it changes.
    pub retained_stages: Vec<(i64, u32)>,
    pub evictions: Vec<Eviction>,
    /// Values of `retainedStages`, each with the job DAGs that stay if it is the only limit.
    pub curve: Curve,
}

type Curve = Vec<(u32, u32)>;

#[derive(Debug, Serialize)]
pub struct Eviction {
    pub time: i64,
    /// How many stages were held when it began, and how many went.
    pub count: u32,
    pub removed: u32,
}

/// Charts one application under several scenarios, doing once what they share.
pub struct Charter<'a> {
    application: &'a Application,
    trace: &'a Trace,
    times: Vec<i64>,
    by_spark: FxHashMap<Spark, (Simulator<'a>, Curve)>,
}

impl<'a> Charter<'a> {
    /// `trace` is the application's.
    pub fn new(application: &'a Application, trace: &'a Trace) -> Self {
        Self {
            application,
            trace,
            times: step_times(trace, application.summary.started),
            by_spark: FxHashMap::default(),
        }
    }

    pub fn chart(&mut self, scenario: &Scenario) -> (Report, Charts) {
        let (spark, limits) = (scenario.spark(self.application), scenario.limits(self.application));
        let (simulator, curve) = self.by_spark.entry(spark).or_insert_with(|| {
            let simulator = Simulator::new(self.trace, spark);
            let curve = curve(&simulator);
            (simulator, curve)
        });
        let outcome = simulator.run(&limits);
        let report = Report::new(self.application, scenario, simulator, &outcome);

        let mut curve = curve.clone();
        let value = limits[Limit::Stages].min(report.safe[&Limit::Stages]);
        if let Err(at) = curve.binary_search_by_key(&value, |point| point.0) {
            curve.insert(at, (value, simulator.job_dags(value) as u32));
        }
        let (pages, at_best) = (&outcome.pages, &simulator.unlimited().pages.jobs);
        let lost = |job: usize| (at_best[job] == Shown::Dag).then_some(pages.jobs[job] != Shown::Dag);
        let mut jobs_lost: Vec<_> =
            self.trace.jobs.iter().enumerate().map(|(job, &id)| (id, lost(job))).collect();
        jobs_lost.sort_unstable();

        let time = |step: u32| self.times[step as usize];
        let retained_stages = pages.stage_counts.iter().map(|&(step, count)| (time(step), count)).collect();
        let cleanups = pages
            .cleanups
            .iter()
            .filter(|it| matches!(it.counted, Counted::StageRows | Counted::ListedStages));
        let evictions = cleanups
            .map(|it| Eviction { time: time(it.step), count: it.count, removed: it.removed })
            .collect();
        (report, Charts { jobs_lost, retained_stages, evictions, curve })
    }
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

fn curve(simulator: &Simulator) -> Curve {
    let (trace, safe) = (simulator.index.trace, simulator.safe()[&Limit::Stages]);
    let parts = (CURVE_WORK / trace.attempts.len().max(1)).clamp(8, 120) as u64;
    // The last step, to nothing lost, is the steepest.
    let spread =
        (0..parts).map(|part| (u64::from(safe) * part / parts) as u32).chain([safe.saturating_sub(1), safe]);
    let mut values: Vec<_> = spread.collect();
    values.dedup();
    values.into_iter().map(|value| (value, simulator.job_dags(value) as u32)).collect()
}
