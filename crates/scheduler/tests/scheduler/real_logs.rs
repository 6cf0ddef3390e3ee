//! Takes each job's lineage from logs that real Spark wrote, divides it, and expects Spark's own stages.
//!
//! `DAGBACK_MORE_LOGS=folder cargo test -p scheduler real_logs -- --nocapture` checks your logs too.

use std::collections::{BTreeMap, BTreeSet};

use events::{Event, RddInfo, StageInfo};
use scheduler::{Dependency, Lineage, Rdd, Shuffle, divide};

use crate::support::{each_event, fixture, more_logs};

/// A stage without its id: its RDDs, and its parents as the shapes that were numbered before it.
type Shape = (BTreeSet<u32>, Vec<usize>);

/// Numbers the shapes of one or more jobs, so that like stages get like numbers whatever their ids.
#[derive(Default)]
struct Shapes(BTreeMap<Shape, usize>);

impl Shapes {
    /// `stages` come parents first, each as its id, RDDs and parents.
    fn of_job<'a>(&mut self, stages: impl Iterator<Item = (u32, BTreeSet<u32>, &'a [u32])>) -> Vec<usize> {
        let mut numbers = BTreeMap::new();
        for (id, rdds, parents) in stages {
            let mut parents: Vec<usize> = parents.iter().map(|parent| numbers[parent]).collect();
            parents.sort_unstable();
            let next = self.0.len();
            numbers.insert(id, *self.0.entry((rdds, parents)).or_insert(next));
        }
        let mut numbers: Vec<_> = numbers.into_values().collect();
        numbers.sort_unstable();
        numbers
    }
}

/// A log gives each RDD's parents, but neither the kind of each edge nor which edges share a shuffle.
///
/// An edge is a shuffle if some stage holds its child without its parent, or if the child's class always
/// reads one. It is narrow if no stage that holds the child reads a shuffle of that parent.
fn shuffle_edges(stages: &[StageInfo]) -> Result<BTreeMap<(u32, usize), u32>, &'static str> {
    let last_of: BTreeMap<_, _> = stages.iter().map(|stage| (stage.id, stage.rdds[0].id)).collect();
    let mut shuffles = BTreeMap::new();
    for stage in stages {
        let inside: BTreeSet<_> = stage.rdds.iter().map(|rdd| rdd.id).collect();
        let mut edges_from = BTreeMap::<u32, Vec<_>>::new();
        for rdd in &stage.rdds {
            for (place, parent) in
                rdd.parent_ids.as_ref().ok_or("the log has no RDD parents")?.iter().enumerate()
            {
                if !inside.contains(parent) || matches!(&*rdd.name, "ShuffledRDD" | "ShuffledRowRDD") {
                    edges_from.entry(*parent).or_default().push((rdd.id, place));
                }
            }
        }
        let mut writers_of = BTreeMap::<u32, Vec<u32>>::new();
        for parent in &stage.parent_ids {
            writers_of
                .entry(*last_of.get(parent).ok_or("a parent stage is not listed")?)
                .or_default()
                .push(*parent);
        }
        if !writers_of.keys().eq(edges_from.keys()) {
            return Err("an RDD is both read through a shuffle and computed in the stage that reads it");
        }
        for (edges, mut writers) in edges_from.into_values().zip(writers_of.into_values()) {
            if writers.len() == 1 {
                writers = vec![writers[0]; edges.len()];
            } else if writers.len() != edges.len() {
                return Err("several shuffles of one RDD could be shared out in several ways");
            }
            // Where each edge has a shuffle of its own, they are alike, but an RDD in two stages keeps its own.
            let (known, new): (Vec<_>, Vec<_>) =
                edges.into_iter().partition(|edge| shuffles.contains_key(edge));
            if writers.first() != writers.last() {
                writers.retain(|writer| !known.iter().any(|edge| shuffles[edge] == *writer));
            }
            shuffles.extend(new.into_iter().zip(writers));
        }
    }
    Ok(shuffles)
}

/// Whether dividing the job's lineage gives these stages, or why the log does not determine that lineage.
fn divides_alike(mut stages: Vec<StageInfo>) -> Result<bool, &'static str> {
    stages.sort_by_key(|stage| stage.id);
    if stages.is_empty() || stages.iter().any(|stage| stage.rdds.is_empty()) {
        return Err("the job lists no stages or no RDDs");
    }
    let shuffles = shuffle_edges(&stages)?;
    let rdds: BTreeMap<u32, &RddInfo> =
        stages.iter().flat_map(|it| &it.rdds).map(|rdd| (rdd.id, rdd)).collect();
    let ids: Vec<u32> = rdds.keys().copied().collect();
    let place_of = |id: &u32| ids.binary_search(id).unwrap() as u32;
    let mut lineage = Lineage::default();
    for _ in &ids {
        lineage.add(Rdd::default());
    }
    for rdd in rdds.values() {
        let edge = |(place, parent)| match shuffles.get(&(rdd.id, place)) {
            Some(&id) => Dependency::Shuffle(Shuffle { id, parent: place_of(parent) }),
            None => Dependency::Narrow(place_of(parent)),
        };
        lineage[place_of(&rdd.id)].dependencies =
            rdd.parent_ids.iter().flatten().enumerate().map(edge).collect();
    }

    let ours = divide(&lineage, place_of(&stages[stages.len() - 1].rdds[0].id));
    let ours = ours.iter().map(|it| (it.id, it.rdds.iter().copied().collect(), &it.parents[..]));
    let theirs = stages
        .iter()
        .map(|it| (it.id, it.rdds.iter().map(|rdd| place_of(&rdd.id)).collect(), &it.parent_ids[..]));
    let mut shapes = Shapes::default();
    Ok(shapes.of_job(ours) == shapes.of_job(theirs))
}

#[test]
fn dividing_a_real_job_gives_the_stages_of_spark() {
    for folder in [fixture("logs")].into_iter().chain(more_logs()) {
        let mut tally = BTreeMap::<&str, u32>::new();
        each_event(&folder, |log, event| {
            if let Event::JobStart(job) = event {
                let verdict = divides_alike(job.stages.clone().unwrap_or_default());
                assert_ne!(verdict, Ok(false), "job {} of {log}", job.job_id);
                *tally.entry(verdict.err().unwrap_or("equal")).or_default() += 1;
            }
        });
        println!("{}: {tally:#?}", folder.display());
        assert!(tally.contains_key("equal"));
    }
}
