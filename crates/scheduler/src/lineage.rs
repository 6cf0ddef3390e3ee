//! RDDs and their dependencies.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// An RDD's place in its [`Lineage`], which is also its id in the log.
pub type RddId = u32;
pub type ShuffleId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    /// Each partition is computed from a few of the parent's, in the same task.
    Narrow(RddId),
    /// Each partition reads a part of all the parent's. Several RDDs may read one shuffle.
    Shuffle(Shuffle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shuffle {
    pub id: ShuffleId,
    pub parent: RddId,
}

impl Dependency {
    pub fn parent(self) -> RddId {
        match self {
            Self::Narrow(parent) | Self::Shuffle(Shuffle { parent, .. }) => parent,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rdd {
    pub name: Arc<str>,
    /// The call that made it. One call, such as `join`, may make several RDDs.
    pub origin: Origin,
    pub partitions: u32,
    pub dependencies: Vec<Dependency>,
    /// The size of all partitions together.
    pub bytes: f64,
    /// Whether the bytes come from storage, and so count as a task's input.
    pub reads_storage: bool,
    /// Whether a recomputed partition may hold its records in another order.
    pub unordered: bool,
    pub work: Work,
}

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// Numbers the calls of a program. RDDs that share it are drawn in one box.
    pub scope: u32,
    pub operation: Arc<str>,
    /// Such as `map at figure.toml:7`.
    pub call_site: Arc<str>,
}

/// What it takes to compute one partition, apart from its parents.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub millis: f64,
    /// Partition 0 takes this many times the time and data of the others. Below 1 it has no effect.
    pub skew: f64,
    pub fault: Option<Arc<Fault>>,
}

/// An exception in the task for partition 0 of a stage.
#[derive(Debug)]
pub struct Fault {
    /// The first this many attempts throw it.
    pub failures: u32,
    pub class: String,
    pub message: String,
}

#[derive(Clone, Debug, Default)]
pub struct Lineage {
    rdds: Vec<Rdd>,
    shuffles: u32,
}

impl Lineage {
    /// # Panics
    /// If a parent was not added before, which is what keeps a lineage free of cycles.
    pub fn add(&mut self, rdd: Rdd) -> RddId {
        let id = self.count();
        assert!(rdd.dependencies.iter().all(|dependency| dependency.parent() < id));
        self.rdds.push(rdd);
        id
    }

    /// A new shuffle of `parent`, for RDDs to depend on.
    pub fn shuffle(&mut self, parent: RddId) -> Dependency {
        self.shuffles += 1;
        Dependency::Shuffle(Shuffle { id: self.shuffles - 1, parent })
    }

    pub fn count(&self) -> u32 {
        self.rdds.len() as u32
    }
}

impl Index<RddId> for Lineage {
    type Output = Rdd;

    fn index(&self, id: RddId) -> &Rdd {
        &self.rdds[id as usize]
    }
}

impl IndexMut<RddId> for Lineage {
    fn index_mut(&mut self, id: RddId) -> &mut Rdd {
        &mut self.rdds[id as usize]
    }
}
