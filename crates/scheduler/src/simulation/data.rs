//! What the cluster holds: cached RDDs and shuffle files.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::partitions::Partitions;
use crate::divide::Body;
use crate::lineage::{Dependency, Lineage, RddId, Shuffle, ShuffleId};
use crate::program::Storage;

pub struct Data {
    pub lineage: Lineage,
    persisted: FxHashMap<RddId, Storage>,
    /// The persisted RDDs of which every partition has been computed.
    cached: FxHashSet<RddId>,
    /// The map outputs that the driver knows it lacks. A shuffle with no entry lacks them all.
    missing: FxHashMap<ShuffleId, Partitions>,
    /// Map outputs that were written and are gone, whether or not the driver knows yet.
    lost: BTreeMap<ShuffleId, Partitions>,
}

impl Data {
    pub fn new(lineage: Lineage) -> Self {
        let (persisted, cached, missing, lost) = Default::default();
        Self { lineage, persisted, cached, missing, lost }
    }

    pub fn persist(&mut self, rdd: RddId, level: Storage) {
        self.persisted.insert(rdd, level);
    }

    pub fn unpersist(&mut self, rdd: RddId) {
        self.persisted.remove(&rdd);
        self.cached.remove(&rdd);
    }

    pub fn level(&self, rdd: RddId) -> Option<Storage> {
        self.persisted.get(&rdd).copied()
    }

    pub fn is_cached(&self, rdd: RddId) -> bool {
        self.cached.contains(&rdd)
    }

    pub fn cache_if_persisted(&mut self, computed: &[RddId]) {
        self.cached.extend(computed.iter().filter(|rdd| self.persisted.contains_key(rdd)));
    }

    pub fn checkpoint(&mut self, rdd: RddId, saved: RddId) {
        let rdd = &mut self.lineage[rdd];
        rdd.dependencies = vec![Dependency::Narrow(saved)];
        (rdd.work, rdd.unordered) = Default::default();
    }

    /// What a task for `last` computes and reads: nothing that lies behind a cached or an empty RDD.
    pub fn needed_for(&self, last: RddId) -> Body {
        Body::of(&self.lineage, last, |rdd| self.is_cached(rdd) || self.lineage[rdd].partitions == 0)
    }

    pub fn missing_outputs(&mut self, shuffle: Shuffle) -> &mut Partitions {
        let partitions = self.lineage[shuffle.parent].partitions;
        self.missing.entry(shuffle.id).or_insert_with(|| Partitions::all(partitions))
    }

    pub fn add_output(&mut self, shuffle: Shuffle, partition: u32) {
        self.missing_outputs(shuffle).remove(partition);
        if let Some(lost) = self.lost.get_mut(&shuffle.id) {
            lost.remove(partition);
            if lost.is_empty() {
                self.lost.remove(&shuffle.id);
            }
        }
    }

    pub fn lose_shuffle_files(&mut self, reader: RddId, random: &mut fastrand::Rng) {
        for shuffle in Body::of(&self.lineage, reader, |_| false).reads {
            let partitions = self.lineage[shuffle.parent].partitions;
            if partitions > 0 && self.missing_outputs(shuffle).is_empty() {
                self.lost.entry(shuffle.id).or_default().insert(random.u32(..partitions));
            }
        }
    }

    /// A lost output among the shuffles `reads`, which are in order of id.
    pub fn first_lost(&self, reads: &[Shuffle]) -> Option<(ShuffleId, u32)> {
        let is_read = |id: &ShuffleId| reads.binary_search_by_key(id, |shuffle| shuffle.id).is_ok();
        let (&shuffle, lost) = self.lost.iter().find(|(id, _)| is_read(id))?;
        Some((shuffle, lost.first()?))
    }

    /// After a fetch failure, the driver learns of every lost output of these shuffles.
    pub fn discover_losses(&mut self, reads: &[Shuffle]) {
        for &shuffle in reads {
            let mut lost = self.lost.get(&shuffle.id).cloned().unwrap_or_default();
            while let Some(partition) = lost.pop_first() {
                self.missing_outputs(shuffle).insert(partition);
            }
        }
    }
}
