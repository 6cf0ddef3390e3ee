//! Cuts a lineage into stages at its shuffles, as Spark's DAGScheduler does.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lineage::{Dependency, Lineage, RddId, Shuffle, ShuffleId};

pub type StageId = u32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    pub id: StageId,
    /// The stage's last RDD, then all that it reaches through narrow dependencies.
    pub rdds: Vec<RddId>,
    /// The stages that write the shuffles this one reads, ascending.
    pub parents: Vec<StageId>,
    /// The shuffle that it writes. A result stage has none.
    pub shuffle: Option<ShuffleId>,
}

impl Stage {
    pub fn last(&self) -> RddId {
        self.rdds[0]
    }
}

/// The stages of a job on the RDD `last`, numbered from 0. Parents come first, the result stage last.
pub fn divide(lineage: &Lineage, last: RddId) -> Vec<Stage> {
    Divider::default().new_stages(lineage, last)
}

/// Divides one job after another. Jobs share a shuffle's stage until it is released.
#[derive(Default)]
pub(crate) struct Divider {
    next_id: StageId,
    writers: FxHashMap<ShuffleId, StageId>,
}

/// A stage that waits on the stack for its parents to get their ids.
struct Unnumbered {
    body: Body,
    shuffle: Option<ShuffleId>,
    parents: Vec<StageId>,
}

impl Divider {
    /// The stages that a job on `last` adds to those already known.
    pub fn new_stages(&mut self, lineage: &Lineage, last: RddId) -> Vec<Stage> {
        let open = |last, shuffle| Unnumbered {
            body: Body::of(lineage, last, |_| false),
            shuffle,
            parents: Vec::new(),
        };
        let mut stages = Vec::new();
        let mut stack = vec![open(last, None)];
        while let Some(mut top) = stack.pop() {
            let Some(&read) = top.body.reads.get(top.parents.len()) else {
                stages.push(self.number(top));
                continue;
            };
            let writer = self.writer(read.id);
            top.parents.extend(writer);
            stack.push(top);
            if writer.is_none() {
                stack.push(open(read.parent, Some(read.id)));
            }
        }
        stages
    }

    pub fn writer(&self, shuffle: ShuffleId) -> Option<StageId> {
        self.writers.get(&shuffle).copied()
    }

    /// No running job uses this shuffle's stage any more, so the next one that does gets a new id for it.
    pub fn release(&mut self, shuffle: ShuffleId) {
        self.writers.remove(&shuffle);
    }

    fn number(&mut self, Unnumbered { body, shuffle, mut parents }: Unnumbered) -> Stage {
        let id = self.next_id;
        self.next_id += 1;
        self.writers.extend(shuffle.map(|shuffle| (shuffle, id)));
        parents.sort_unstable();
        Stage { id, rdds: body.rdds, parents, shuffle }
    }
}

/// What one task computes, and the shuffles that it reads.
pub(crate) struct Body {
    /// Depth first from the last RDD.
    pub rdds: Vec<RddId>,
    /// Each once, oldest first.
    pub reads: Vec<Shuffle>,
}

impl Body {
    /// Walks back from `last`, but not past an RDD for which `stop_at` holds.
    pub fn of(lineage: &Lineage, last: RddId, stop_at: impl Fn(RddId) -> bool) -> Self {
        let (mut rdds, mut reads) = (Vec::new(), Vec::new());
        let mut seen = FxHashSet::default();
        let mut stack = vec![last];
        while let Some(rdd) = stack.pop() {
            if !seen.insert(rdd) {
                continue;
            }
            rdds.push(rdd);
            if stop_at(rdd) {
                continue;
            }
            for dependency in lineage[rdd].dependencies.iter().rev() {
                match *dependency {
                    Dependency::Narrow(parent) => stack.push(parent),
                    Dependency::Shuffle(shuffle) => reads.push(shuffle),
                }
            }
        }
        reads.sort_unstable_by_key(|shuffle| shuffle.id);
        reads.dedup();
        Self { rdds, reads }
    }
}
