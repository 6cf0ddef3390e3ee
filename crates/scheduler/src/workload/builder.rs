//! Adds RDDs to a lineage by the rules of Spark's RDD classes. Partitioners decide which need a shuffle.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::Outcome;
use crate::lineage::{Dependency, Lineage, Origin, Rdd, RddId};
use crate::program::{Action, Cluster, Step};

pub const MAX_PARTITIONS: u32 = 100_000_000;
/// Unions in a loop double an RDD's size each time.
const MAX_BYTES: f64 = 1e16;

#[derive(Clone, Copy, PartialEq)]
pub enum Partitioner {
    Hash(u32),
    /// Its bounds are sampled from one RDD, so it equals no other.
    Range {
        partitions: u32,
        sampled: RddId,
    },
}

impl Partitioner {
    pub fn partitions(self) -> u32 {
        match self {
            Self::Hash(partitions) | Self::Range { partitions, .. } => partitions,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Checkpoint {
    Reliable,
    Local,
}

pub struct Builder {
    pub lineage: Lineage,
    pub steps: Vec<Step>,
    /// The call being made.
    pub origin: Origin,
    pub job_description: Option<Arc<str>>,
    /// RDDs to checkpoint after the next job on them.
    pub to_checkpoint: FxHashMap<RddId, (Checkpoint, Origin)>,
    /// Spark looks for such marks in each RDD only once, after its first job.
    pub searched_for_checkpoints: FxHashSet<RddId>,
    partitioners: Vec<Option<Partitioner>>,
    file_name: String,
    total_cores: u32,
    parallelism: Option<u32>,
    texts: FxHashSet<Arc<str>>,
}

impl Builder {
    pub fn new(file_name: &str, cluster: Cluster, parallelism: Option<u32>) -> Self {
        Self {
            lineage: Lineage::default(),
            steps: Vec::new(),
            origin: Origin::default(),
            job_description: None,
            to_checkpoint: FxHashMap::default(),
            searched_for_checkpoints: FxHashSet::default(),
            partitioners: Vec::new(),
            file_name: file_name.to_owned(),
            total_cores: u32::from(cluster.executors) * u32::from(cluster.cores),
            parallelism,
            texts: FxHashSet::default(),
        }
    }

    pub fn begin_call(&mut self, operation: &str, line: usize) {
        let call_site = self.shared(&format!("{operation} at {}:{line}", self.file_name));
        self.origin = Origin { scope: self.origin.scope + 1, operation: self.shared(operation), call_site };
    }

    /// A loop makes the same few names over and over.
    pub fn shared(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    pub fn partitions(&self, rdd: RddId) -> u32 {
        self.lineage[rdd].partitions
    }

    pub fn partitioner(&self, rdd: RddId) -> Option<Partitioner> {
        self.partitioners[rdd as usize]
    }

    pub fn default_parallelism(&self) -> u32 {
        self.parallelism.unwrap_or(self.total_cores.max(2))
    }

    /// The partitioner for an operation on `rdds`: an existing one, unless it is ten times too small.
    /// Spark compares logarithms, so at exactly ten times its own choice depends on rounding.
    pub fn choose_partitioner(&self, rdds: &[RddId], partitions: Option<u32>) -> Partitioner {
        if let Some(partitions) = partitions {
            return Partitioner::Hash(partitions);
        }
        let widest = rdds.iter().map(|&rdd| self.partitions(rdd)).max().unwrap_or(0);
        let default = self.parallelism.unwrap_or(widest);
        let existing = rdds.iter().rev().filter_map(|&rdd| self.partitioner(rdd));
        let best = existing.filter(|it| it.partitions() > 0).max_by_key(|it| it.partitions());
        best.filter(|best| best.partitions() * 10 > widest || best.partitions() >= default)
            .unwrap_or(Partitioner::Hash(default))
    }

    /// An RDD with narrow dependencies, or with none.
    pub fn narrow(&mut self, class: &str, parents: &[RddId], partitions: u32) -> RddId {
        self.add(class, parents.iter().copied().map(Dependency::Narrow).collect(), partitions, None)
    }

    /// Keys may change, so the partitioner is lost.
    pub fn map(&mut self, parent: RddId) -> RddId {
        self.narrow("MapPartitionsRDD", &[parent], self.partitions(parent))
    }

    pub fn map_values(&mut self, parent: RddId) -> RddId {
        self.keep_partitioner("MapPartitionsRDD", parent)
    }

    pub fn keep_partitioner(&mut self, class: &str, parent: RddId) -> RddId {
        self.add(class, vec![Dependency::Narrow(parent)], self.partitions(parent), self.partitioner(parent))
    }

    pub fn shuffle(&mut self, parent: RddId, partitioner: Partitioner) -> RddId {
        let shuffle = self.lineage.shuffle(parent);
        self.add("ShuffledRDD", vec![shuffle], partitioner.partitions(), Some(partitioner))
    }

    pub fn combine_by_key(&mut self, parent: RddId, partitions: Option<u32>) -> RddId {
        let partitioner = self.choose_partitioner(&[parent], partitions);
        if self.partitioner(parent) == Some(partitioner) {
            self.map_values(parent)
        } else {
            self.shuffle(parent, partitioner)
        }
    }

    /// Brings like keys of several RDDs together, shuffling only those not yet partitioned that way.
    pub fn group(&mut self, class: &str, parents: &[RddId], partitioner: Partitioner) -> RddId {
        let dependency = |&parent: &RddId| match self.partitioners[parent as usize] {
            Some(own) if own == partitioner => Dependency::Narrow(parent),
            _ => self.lineage.shuffle(parent),
        };
        let dependencies = parents.iter().map(dependency).collect();
        self.add(class, dependencies, partitioner.partitions(), Some(partitioner))
    }

    pub fn cogroup(&mut self, parents: &[RddId], partitions: Option<u32>) -> RddId {
        let grouped = self.group("CoGroupedRDD", parents, self.choose_partitioner(parents, partitions));
        self.map_values(grouped)
    }

    pub fn union(&mut self, parents: &[RddId]) -> Outcome<RddId> {
        let parents: Vec<_> = parents.iter().copied().filter(|&rdd| self.partitions(rdd) > 0).collect();
        let first = parents.first().and_then(|&first| self.partitioner(first));
        if let Some(shared) = first.filter(|_| parents.iter().all(|&rdd| self.partitioner(rdd) == first)) {
            let dependencies = parents.into_iter().map(Dependency::Narrow).collect();
            return Ok(self.add("PartitionerAwareUnionRDD", dependencies, shared.partitions(), first));
        }
        let partitions = within_limit(parents.iter().map(|&rdd| u64::from(self.partitions(rdd))).sum())?;
        Ok(self.narrow("UnionRDD", &parents, partitions))
    }

    /// A job on every partition of `rdd`, started by the current call.
    pub fn job(&self, rdd: RddId) -> Action {
        let (origin, description) = (self.origin.clone(), self.job_description.clone());
        Action { rdd, partitions: self.partitions(rdd), origin, description, ..Action::default() }
    }

    fn add(
        &mut self,
        class: &str,
        dependencies: Vec<Dependency>,
        partitions: u32,
        partitioner: Option<Partitioner>,
    ) -> RddId {
        let bytes: f64 = dependencies.iter().map(|dependency| self.lineage[dependency.parent()].bytes).sum();
        let unordered = dependencies.iter().any(|dependency| match *dependency {
            Dependency::Narrow(parent) => self.lineage[parent].unordered,
            Dependency::Shuffle(_) => true,
        });
        let (name, origin, bytes) = (self.shared(class), self.origin.clone(), bytes.min(MAX_BYTES));
        self.partitioners.push(partitioner);
        self.lineage.add(Rdd { name, origin, partitions, dependencies, bytes, unordered, ..Rdd::default() })
    }
}

pub fn within_limit(partitions: u64) -> Outcome<u32> {
    let fitting = u32::try_from(partitions).ok().filter(|&partitions| partitions <= MAX_PARTITIONS);
    fitting.ok_or_else(|| format!("this makes {partitions} partitions, and the limit is {MAX_PARTITIONS}"))
}
