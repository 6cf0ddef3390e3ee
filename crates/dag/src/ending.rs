//! Why a stage ends where it does.

use std::fmt;

use model::{Application, Rdd, Stage};
use rustc_hash::FxHashMap;

use crate::lineage::{Lineage, last_rdd};
use crate::stages::{Dag, telling_attempt};
use crate::words::describe_rdd;

/// An iterative program reads one shuffle from hundreds of stages, which all say the same.
const MOST_READERS: usize = 6;

pub struct Reader<'a> {
    pub stage: &'a Stage,
    /// The RDD that the shuffle leads into. Logs from before Spark 1.4 do not say.
    pub rdd: Option<&'a Rdd>,
    /// The id under which that stage lists the writer, which is a skipped stage's in a later job.
    pub(crate) listed_as: u32,
}

pub struct Ending<'a> {
    app: &'a Application,
    stage: &'a Stage,
    /// The first few stages that read its output.
    pub readers: Vec<Reader<'a>>,
}

/// For each of `stages`, those that read its output. Later jobs count only if its own job has none.
pub(crate) fn readers_of<'a>(app: &'a Application, stages: &[&'a Stage]) -> Vec<Vec<Reader<'a>>> {
    let own: FxHashMap<u32, usize> =
        stages.iter().enumerate().map(|(at, stage)| (stage.key.id, at)).collect();
    let mut readers: Vec<Vec<Reader>> = stages.iter().map(|_| Vec::new()).collect();
    add_readers(app, &own, &mut readers);
    let stand_in = |stage: &Stage| Some((stage.key.id, *own.get(&stage.done_by?.id)?));
    let stand_ins =
        app.stages.iter().filter_map(stand_in).filter(|&(_, at)| readers[at].is_empty()).collect();
    add_readers(app, &stand_ins, &mut readers);
    readers
}

fn add_readers<'a>(app: &'a Application, writers: &FxHashMap<u32, usize>, readers: &mut [Vec<Reader<'a>>]) {
    for attempts in app.stages.chunk_by(|a, b| a.key.id == b.key.id) {
        let wants_more = |id: &u32| writers.get(id).is_some_and(|&at| readers[at].len() < MOST_READERS);
        if !attempts[0].parent_ids.iter().any(wants_more) {
            continue;
        }
        let stage = telling_attempt(app, attempts[0].key.id).unwrap_or(&attempts[0]);
        let mut parents: Vec<_> =
            stage.parent_ids.iter().filter_map(|&id| telling_attempt(app, id)).collect();
        parents.sort_by_key(|parent| parent.key);
        let lineage = Lineage::new(app, stage, &parents);
        for (parent, into) in parents.iter().zip(&lineage.readers) {
            if let Some(&at) = writers.get(&parent.key.id).filter(|&&at| readers[at].len() < MOST_READERS) {
                let rdd = into.first().map(|&rdd| lineage.rdds[rdd]);
                readers[at].push(Reader { stage, rdd, listed_as: parent.key.id });
            }
        }
    }
}

impl<'a> Dag<'a> {
    /// One for each of [`Dag::stages`].
    pub fn endings(&self) -> Vec<Ending<'a>> {
        let stages: Vec<_> = self.stages.iter().map(|vertex| vertex.stage).collect();
        let readers = readers_of(self.app, &stages);
        stages
            .into_iter()
            .zip(readers)
            .map(|(stage, readers)| Ending { app: self.app, stage, readers })
            .collect()
    }
}

impl<'a> Ending<'a> {
    pub fn of(app: &'a Application, stage: &'a Stage) -> Self {
        Self { app, stage, readers: readers_of(app, &[stage]).remove(0) }
    }

    pub fn is_shuffle(&self) -> bool {
        !self.readers.is_empty() || self.stage.work().writes_shuffle
    }

    pub(crate) fn last_rdd(&self) -> Option<&'a Rdd> {
        last_rdd(self.app, self.stage)
    }
}

/// One sentence, which names the first reader.
impl fmt::Display for Ending<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let describe = |rdd| describe_rdd(self.app, rdd);
        let last = self.last_rdd().map_or("its last RDD".to_owned(), describe);
        match self.readers.first() {
            Some(Reader { stage, rdd: Some(rdd), .. }) => {
                write!(
                    out,
                    "Ends at a shuffle: {last} is shuffled into {} in stage {}.",
                    describe(rdd),
                    stage.key.id
                )
            }
            Some(Reader { stage, .. }) => {
                write!(out, "Ends at a shuffle: {last} is shuffled into stage {}.", stage.key.id)
            }
            None if self.is_shuffle() => {
                write!(out, "Ends at a shuffle: {last} is written out, and no stage in the log reads it.")
            }
            None => write!(out, "Ends with its job: the action runs on {last}."),
        }
    }
}
