//! The RDDs of one stage, and which of their dependencies are shuffles.

use model::{Application, Rdd, Stage};
use rustc_hash::FxHashMap;

/// Spark lists a stage's last RDD first. It usually has the highest id too, but not after a checkpoint.
pub fn last_rdd<'a>(app: &'a Application, stage: &Stage) -> Option<&'a Rdd> {
    stage.rdds.first().map(|&rdd| app.rdd(rdd))
}

pub fn parent_ids(rdd: &Rdd) -> &[u32] {
    rdd.parent_ids.as_deref().unwrap_or_default()
}

pub struct Lineage<'a> {
    /// In order of id. The other fields hold places in this list.
    pub rdds: Vec<&'a Rdd>,
    pub last: usize,
    /// Each RDD's parents within the stage.
    pub narrow: Vec<Vec<usize>>,
    /// For each of the parent stages given, the RDDs that its output is shuffled into.
    pub readers: Vec<Vec<usize>>,
}

impl<'a> Lineage<'a> {
    pub fn new(app: &'a Application, stage: &Stage, parents: &[&Stage]) -> Self {
        let mut rdds: Vec<_> = stage.rdds.iter().map(|&rdd| app.rdd(rdd)).collect();
        rdds.sort_by_key(|rdd| rdd.id);
        rdds.dedup_by_key(|rdd| rdd.id);
        let place = |id: u32| rdds.binary_search_by_key(&id, |rdd| rdd.id).ok();

        // For each RDD that is shuffled: the parent stages that end in it, and the RDDs that depend on it.
        let mut shuffled: FxHashMap<u32, (Vec<usize>, Vec<usize>)> = FxHashMap::default();
        for (index, parent) in parents.iter().enumerate() {
            if let Some(last) = last_rdd(app, parent) {
                shuffled.entry(last.id).or_default().0.push(index);
            }
        }
        let mut narrow = vec![Vec::new(); rdds.len()];
        for (index, rdd) in rdds.iter().enumerate() {
            for id in parent_ids(rdd) {
                narrow[index].extend(place(*id));
                if let Some((_, dependants)) = shuffled.get_mut(id) {
                    dependants.push(index);
                }
            }
        }

        let mut readers = vec![Vec::new(); parents.len()];
        for (id, (writers, mut dependants)) in shuffled {
            // The RDD is also in this stage, through a narrow dependency, and the log does not say which
            // dependency is which. Only a few classes of RDD read a shuffle.
            if let Some(inside) = place(id) {
                let likelihood = |name: &str| {
                    ["Subtracted", "CoGrouped", "Shuffle"].iter().position(|kind| name.contains(kind))
                };
                dependants.sort_by_key(|&at| likelihood(app.text(rdds[at].name)));
                dependants.drain(..dependants.len().saturating_sub(writers.len()));
                dependants.sort_unstable();
                for &reader in &dependants {
                    if let Some(edge) = narrow[reader].iter().position(|&parent| parent == inside) {
                        narrow[reader].swap_remove(edge);
                    }
                }
            }
            // One RDD can be shuffled several ways. Stages and their readers are made in the same order.
            for nth in 0..writers.len().max(dependants.len()) {
                let writer = writers[nth.min(writers.len() - 1)];
                readers[writer].extend(dependants.get(nth).or(dependants.last()));
            }
        }
        let last = last_rdd(app, stage).and_then(|last| place(last.id)).unwrap_or(0);
        Self { rdds, last, narrow, readers }
    }
}
