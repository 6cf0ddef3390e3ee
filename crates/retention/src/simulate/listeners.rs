//! Spark 2.2 and earlier: the rows of `JobProgressListener`, which are trimmed apart from the graphs,
//! and the pages that the two make together.

use model::trace::{StageState, Step};

use super::graph_listener::{self, Queue};
use super::index::Index;
use super::pages::{Counted, Item, Pages, Shown};
use crate::{Limit, Limits, Version};

/// Each of Spark's queues at the end of the log.
pub struct Queues {
    pub listed_stages: Queue,
    /// Of jobs or of attempts. Each has the whole limit to itself.
    pub rows: [(Counted, Queue); 5],
}

struct Rows<'a> {
    index: &'a Index<'a>,
    version: Version,
    limits: &'a Limits,
    pages: Pages,
    queues: [(Counted, Queue); 5],
    running: Vec<bool>,
    has_row: Vec<bool>,
    /// For each stage: what was last heard of it, and its attempts on the lists of pending and active ones.
    latest: Vec<Option<StageState>>,
    pending: Vec<Option<u32>>,
    active: Vec<Option<u32>>,
}

/// The pages take every attempt that Spark lists to have tasks: the caller knows which have none left.
pub fn run(index: &Index, version: Version, limits: &Limits) -> Pages {
    use Counted::{CompletedStages, FailedJobs, FailedStages, SkippedStages, SucceededJobs};
    let (jobs, stages) = (index.trace.jobs.len(), index.trace.stages.len());
    let mut pages = Pages::new(index);
    let listed_stages = graph_listener::run(index, limits, &mut pages);
    let mut rows = Rows {
        index,
        version,
        limits,
        pages,
        queues: [CompletedStages, FailedStages, SkippedStages, SucceededJobs, FailedJobs]
            .map(|counted| (counted, Queue::default())),
        running: vec![false; jobs],
        has_row: vec![false; jobs],
        latest: vec![None; stages],
        pending: vec![None; stages],
        active: vec![None; stages],
    };
    index.steps().for_each(|(at, step)| rows.handle(at, step));

    let Rows { mut pages, queues, has_row, pending, active, .. } = rows;
    for job in (0..jobs).filter(|&job| has_row[job]) {
        pages.jobs[job] = graph_listener::shown(index, &pages, job as u32);
    }
    // A late task can bring back the data of a trimmed attempt, but only one that is on a list counts.
    let has_data = std::mem::replace(&mut pages.attempt_rows, vec![false; index.trace.attempts.len()]);
    let [(_, completed), (_, failed), (_, skipped), ..] = &queues;
    let skipped = skipped.held().iter().map(|&attempt| (attempt, Shown::NoTasks));
    let listed = completed.held().iter().chain(failed.held()).chain(pending.iter().chain(&active).flatten());
    let listed = listed.map(|&attempt| {
        (attempt, if pages.has_graph(index, index.stage_of(attempt)) { Shown::Dag } else { Shown::NoDag })
    });
    for (attempt, shown) in skipped.chain(listed).collect::<Vec<_>>() {
        if has_data[attempt as usize] {
            pages.attempt_rows[attempt as usize] = true;
            pages.attempts[attempt as usize] = shown;
        }
    }
    Pages { queues: Some(Queues { listed_stages, rows: queues }), ..pages }
}

impl Rows<'_> {
    fn handle(&mut self, at: u32, step: &Step) {
        match *step {
            Step::JobStart { job, ref stages, .. } => {
                self.running[job as usize] = true;
                self.has_row[job as usize] = true;
                for &state in stages {
                    let stage = self.add_row(state);
                    self.pending[stage] = Some(state.attempt);
                    self.latest[stage].get_or_insert(state);
                }
            }
            Step::JobEnd { job, failed, .. } => {
                self.append(if failed { Counted::FailedJobs } else { Counted::SucceededJobs }, job, at);
                if !std::mem::take(&mut self.running[job as usize]) {
                    return;
                }
                for stage in self.index.stages_of(job) {
                    self.pending[stage as usize] = None;
                    if let Some(state) =
                        self.latest[stage as usize].filter(|state| !state.has_submission_time)
                    {
                        self.append(Counted::SkippedStages, state.attempt, at);
                    }
                }
            }
            Step::StageSubmitted(state) => {
                let stage = self.add_row(state);
                self.pending[stage] = None;
                self.active[stage] = Some(state.attempt);
                self.latest[stage] = Some(state);
            }
            Step::StageCompleted { stage: state, failed } => {
                let stage = self.add_row(state);
                self.active[stage] = None;
                self.latest[stage] = Some(state);
                let queue = if failed { Counted::FailedStages } else { Counted::CompletedStages };
                self.append(queue, state.attempt, at);
            }
            Step::Tasks { attempt, .. } => self.pages.attempt_rows[attempt as usize] = true,
        }
    }

    /// Gives the attempt's stage.
    fn add_row(&mut self, state: StageState) -> usize {
        self.pages.attempt_rows[state.attempt as usize] = true;
        self.index.stage_of(state.attempt) as usize
    }

    fn append(&mut self, counted: Counted, entry: u32, step: u32) {
        let Some((_, queue)) = self.queues.iter_mut().find(|queue| queue.0 == counted) else { return };
        queue.entries.push(entry);
        let excess = self.version.excess(queue.len(), self.limits[counted.limit()]);
        if excess == 0 {
            return;
        }
        for &oldest in queue.pop(excess, counted, step, &mut self.pages) {
            if counted.limit() == Limit::Jobs {
                self.has_row[oldest as usize] = false;
                self.pages.lose(Item::JobRow(oldest), None);
            } else {
                self.latest[self.index.stage_of(oldest) as usize] = None;
                self.pages.attempt_rows[oldest as usize] = false;
                self.pages.lose(Item::AttemptRow(oldest), None);
            }
        }
    }
}
