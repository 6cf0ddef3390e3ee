//! Scenarios side by side.

use std::collections::BTreeMap;

use model::Application;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::simulate::Simulator;
use crate::{Error, Limit, Limits, Scenario, Shown, Totals, Ui, Version};

/// One scenario's result, for one application or summed over many.
#[derive(Debug, Clone, Serialize)]
pub struct Compared {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Absent when each application is given to the version that wrote it, and they differ.
    pub spark: Option<Version>,
    pub ui: Ui,
    /// The limits that the scenario sets.
    pub settings: BTreeMap<Limit, u32>,
    /// With those that it leaves at their defaults, or as the application had them.
    #[serde(skip)]
    pub(crate) limits: Limits,
    #[serde(flatten)]
    pub totals: Totals,
    /// How many applications lose a job's DAG.
    pub applications_with_loss: u32,
    /// The jobs that have their DAG here and not in the first scenario, and the reverse. Empty in a sum.
    pub jobs_gained: Vec<u32>,
    pub jobs_lost: Vec<u32>,
}

pub fn compare(application: &Application, scenarios: &[Scenario]) -> Result<Vec<Compared>, Error> {
    let trace = application.trace()?;
    let mut simulators = FxHashMap::default();
    let mut first_jobs = None;
    let compare_one = |scenario: &Scenario| {
        let (spark, limits) = (scenario.spark(application), scenario.limits(application));
        let simulator = simulators.entry(spark).or_insert_with(|| Simulator::new(&trace, spark));
        let outcome = simulator.run(&limits);
        let totals = Totals::new(simulator, &limits, &outcome);
        let (jobs, first_jobs) =
            (&outcome.pages.jobs, &*first_jobs.get_or_insert_with(|| outcome.pages.jobs.clone()));
        let only_in = |these: &[Shown], those: &[Shown]| {
            simulator.index.job_ids(|job| these[job] == Shown::Dag && those[job] != Shown::Dag)
        };
        Compared {
            label: scenario.label.clone(),
            spark: Some(spark.version),
            ui: spark.ui,
            settings: scenario.given_limits().clone(),
            limits,
            totals,
            applications_with_loss: u32::from(totals.dags.lost > 0),
            jobs_gained: only_in(jobs, first_jobs),
            jobs_lost: only_in(first_jobs, jobs),
        }
    };
    Ok(scenarios.iter().map(compare_one).collect())
}

impl Compared {
    /// Adds another application's result under the same scenario.
    pub fn add(&mut self, other: &Self) {
        self.spark = self.spark.filter(|_| self.spark == other.spark);
        self.totals += other.totals;
        self.applications_with_loss += other.applications_with_loss;
        self.jobs_gained.clear();
        self.jobs_lost.clear();
    }
}
