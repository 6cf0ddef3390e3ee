//! What a driver program does, in order, as the scheduler sees it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::lineage::{Lineage, Origin, RddId, Work};

/// An application to simulate. [`crate::parse_workload`] makes one from a workload file.
#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    /// Tells this program from others of the same name.
    pub fingerprint: u32,
    /// The version that the log claims, such as `4.3.0`, and whose scheduler is followed.
    pub spark_version: String,
    pub cluster: Cluster,
    /// Spark properties for the log's environment.
    pub conf: BTreeMap<String, String>,
    pub lineage: Lineage,
    pub steps: Vec<Step>,
}

impl Program {
    /// The same for the same program and seed, whose logs are the same too.
    pub fn application_id(&self, seed: u64) -> String {
        let safe = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
        let name: String = self.name.chars().take(40).map(safe).collect();
        format!("sim-{name}-{:08x}-{seed}", self.fingerprint)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    pub executors: u16,
    /// Of each executor.
    pub cores: u16,
    /// A job fails when one task has failed this many times.
    pub max_failures: u32,
}

#[derive(Clone, Debug)]
pub enum Step {
    Run(Action),
    /// Waits for every running job.
    Await,
    Sleep {
        millis: u64,
    },
    Persist(RddId, Storage),
    Unpersist(RddId),
    /// The RDD forgets its lineage, and from now on is read from `saved`.
    Checkpoint {
        rdd: RddId,
        saved: RddId,
    },
    /// Deletes one map output of each shuffle that this RDD's stage reads. Nobody knows until it is read.
    LoseShuffleFile(RddId),
}

/// One job.
#[derive(Clone, Debug, Default)]
pub struct Action {
    pub rdd: RddId,
    /// It computes this many of the first partitions.
    pub partitions: u32,
    pub origin: Origin,
    pub description: Option<Arc<str>>,
    pub work: Work,
    pub writes_storage: bool,
    /// Whether the program goes on while the job runs.
    pub asynchronous: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Storage {
    pub memory: bool,
    pub disk: bool,
    pub deserialized: bool,
}

/// The first two numbers of a version such as `3.5.10`.
pub(crate) fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
