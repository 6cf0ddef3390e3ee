//! The settings that would serve many applications.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use model::Application;
use serde::{Deserialize, Serialize};

use crate::simulate::{Simulator, Target};
use crate::{Error, Limit, Scenario};

const PERCENTS: [u32; 4] = [50, 90, 99, 100];
const WORST: usize = 10;

/// An application in a few numbers, small enough to keep for each of 100,000.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    /// The job DAGs that Spark would draw with no limits, and how many of them the scenario loses.
    pub dags: u32,
    pub lost_dags: u32,
    /// The least values at and above which nothing is lost.
    pub safe_stages: u32,
    pub safe_jobs: u32,
}

pub fn figures(application: &Application, scenario: &Scenario) -> Result<Figures, Error> {
    let trace = application.trace()?;
    let simulator = Simulator::new(&trace, scenario.spark(application));
    Ok(Figures {
        dags: simulator.unlimited().pages.job_dags() as u32,
        lost_dags: simulator.lost_dags(&simulator.pages(&scenario.limits(application))).len() as u32,
        safe_stages: simulator.least(Target::Everything, Limit::Stages, 0),
        safe_jobs: simulator.least(Target::Everything, Limit::Jobs, 0),
    })
}

/// `A` names an application.
#[derive(Debug, Serialize)]
pub struct Fleet<A> {
    pub applications: usize,
    pub applications_with_loss: usize,
    pub dags: u64,
    pub lost_dags: u64,
    pub coverage: Vec<Coverage>,
    /// Those that need the highest `retainedStages`.
    pub worst: Vec<Worst<A>>,
}

/// Settings that, together, keep every DAG of at least this share of the applications.
#[derive(Debug, Serialize)]
pub struct Coverage {
    pub percent: u32,
    pub applications: usize,
    pub settings: BTreeMap<Limit, u32>,
}

#[derive(Debug, Serialize)]
pub struct Worst<A> {
    #[serde(flatten)]
    pub application: A,
    #[serde(flatten)]
    pub figures: Figures,
}

impl<A> Fleet<A> {
    /// `name` is called only for the worst applications. Of equals, the one given first comes first.
    pub fn new<T>(applications: impl IntoIterator<Item = (T, Figures)>, name: impl Fn(T) -> A) -> Self {
        let mut all: Vec<_> = applications.into_iter().collect();
        all.sort_by_key(|(_, figures)| Reverse((figures.safe_stages, figures.safe_jobs)));
        let figures = || all.iter().map(|(_, figures)| figures);
        let coverage = PERCENTS.into_iter().filter_map(|percent| {
            let easiest = || figures().rev().take((all.len() * percent as usize).div_ceil(100));
            let stages = easiest().map(|figures| figures.safe_stages).max()?;
            let jobs = easiest().map(|figures| figures.safe_jobs).max()?;
            let applications =
                figures().filter(|it| it.safe_stages <= stages && it.safe_jobs <= jobs).count();
            Some(Coverage {
                percent,
                applications,
                settings: [(Limit::Jobs, jobs), (Limit::Stages, stages)].into(),
            })
        });
        Self {
            applications: all.len(),
            applications_with_loss: figures().filter(|figures| figures.lost_dags > 0).count(),
            dags: figures().map(|figures| u64::from(figures.dags)).sum(),
            lost_dags: figures().map(|figures| u64::from(figures.lost_dags)).sum(),
            coverage: coverage.collect(),
            worst: (all.into_iter().take(WORST))
                .map(|(application, figures)| Worst { application: name(application), figures })
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_covers_its_share_with_both_settings_at_once() {
        // The application with the fewest stages has the most jobs.
        let needs = (1..=200).map(|at| {
            (
                at,
                Figures {
                    safe_stages: at * 10,
                    safe_jobs: if at == 1 { 900 } else { at },
                    ..Figures::default()
                },
            )
        });
        let fleet = Fleet::new(needs, |at| at);
        let rows = fleet
            .coverage
            .iter()
            .map(|row| (row.applications, row.settings[&Limit::Stages], row.settings[&Limit::Jobs]));
        assert_eq!(
            rows.collect::<Vec<_>>(),
            [(100, 1000, 900), (180, 1800, 900), (198, 1980, 900), (200, 2000, 900)]
        );
        assert_eq!(fleet.worst[0].application, 200);
    }
}
