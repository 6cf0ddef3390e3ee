//! The graphs of Spark 2.2 and earlier (`RDDOperationGraphListener`).
//!
//! Every stage that a job lists joins one queue, and every job another. What falls off either takes
//! along its job, that job's stages, the jobs that own those, and so on.

use model::trace::Step;

use super::index::Index;
use super::pages::{Cleanup, Counted, Item, Pages, Shown};
use crate::version::tenth;
use crate::{Limit, Limits};

/// A queue that keeps what has fallen off it, before `head`.
#[derive(Default)]
pub struct Queue {
    pub entries: Vec<u32>,
    head: usize,
}

impl Queue {
    pub fn len(&self) -> u32 {
        self.held().len() as u32
    }

    pub fn held(&self) -> &[u32] {
        &self.entries[self.head..]
    }

    /// Begins a cleanup, and gives what it removes.
    pub fn pop(&mut self, wanted: u32, counted: Counted, step: u32, pages: &mut Pages) -> &[u32] {
        let (count, added) = (self.len(), self.entries.len() as u32);
        let removed = wanted.min(count);
        pages.cleanups.push(Cleanup { counted, step, count, removed, added });
        self.head += removed as usize;
        &self.entries[self.head - removed as usize..self.head]
    }
}

struct Graphs<'a> {
    index: &'a Index<'a>,
    /// For each stage that has a graph, the last job that listed it.
    owners: Vec<Option<u32>>,
    has_graphs: Vec<bool>,
    to_drop: Vec<(Item, Option<u32>)>,
}

/// Notes the lost graphs in `pages`, and gives the queue of stages.
pub fn run(index: &Index, limits: &Limits, pages: &mut Pages) -> Queue {
    let (stage_limit, job_limit) = (limits[Limit::Stages], limits[Limit::Jobs]);
    let (mut stage_queue, mut job_queue) = (Queue::default(), Queue::default());
    let mut graphs = Graphs {
        index,
        owners: vec![None; index.trace.stages.len()],
        has_graphs: vec![false; index.trace.jobs.len()],
        to_drop: Vec::new(),
    };
    for (at, step) in index.steps() {
        let Step::JobStart { job, ref stages, .. } = *step else { continue };
        job_queue.entries.push(job);
        graphs.has_graphs[job as usize] = true;
        pages.job_graphs_lost[job as usize] = None;
        for stage in stages.iter().map(|state| index.stage_of(state.attempt)) {
            stage_queue.entries.push(stage);
            graphs.owners[stage as usize] = Some(job);
            pages.stage_graph_lost[stage as usize] = None;
            if stage_queue.len() >= stage_limit {
                for &oldest in stage_queue.pop(tenth(stage_limit), Counted::ListedStages, at, pages) {
                    graphs.cascade(Item::StageGraph(oldest), pages);
                }
            }
        }
        pages.count_stages(at, stage_queue.len());
        if job_queue.len() >= job_limit {
            for &oldest in job_queue.pop(tenth(job_limit), Counted::StartedJobs, at, pages) {
                graphs.cascade(Item::JobGraphs(oldest), pages);
            }
        }
    }
    stage_queue
}

/// What the page of a job that still has its row shows.
pub fn shown(index: &Index, pages: &Pages, job: u32) -> Shown {
    match index.stages_of(job).filter(|&stage| pages.has_graph(index, stage)).count() {
        drawn if drawn == 0 || pages.job_graphs_lost[job as usize].is_some() => Shown::NoDag,
        drawn if drawn < index.stages_of(job).count() => Shown::PartialDag,
        _ => Shown::Dag,
    }
}

impl Graphs<'_> {
    fn cascade(&mut self, first: Item, pages: &mut Pages) {
        // Breadth first, so that the chain of causes to each loss is a shortest one.
        self.to_drop.clear();
        self.to_drop.push((first, None));
        let mut next = 0;
        while let Some(&(item, after)) = self.to_drop.get(next) {
            next += 1;
            match item {
                Item::StageGraph(stage) => {
                    if let Some(owner) = self.owners[stage as usize].take() {
                        self.to_drop.push((Item::JobGraphs(owner), Some(pages.lose(item, after))));
                    }
                }
                Item::JobGraphs(job) if std::mem::take(&mut self.has_graphs[job as usize]) => {
                    let loss = Some(pages.lose(item, after));
                    let stages = self.index.stages_of(job);
                    self.to_drop.extend(stages.map(|stage| (Item::StageGraph(stage), loss)));
                }
                _ => {}
            }
        }
    }
}

/// The first places, in the queues of stages and of jobs, whose removal can reach one of these stages:
/// those of the earliest job that is tied to them through shared stages.
pub fn first_places(index: &Index, stages: impl Iterator<Item = u32>) -> Option<(u32, u32)> {
    let mut groups: Vec<u32> = (0..index.trace.stages.len() as u32).collect();
    let group_of = |groups: &mut [u32], mut stage: u32| {
        while groups[stage as usize] != stage {
            groups[stage as usize] = groups[groups[stage as usize] as usize];
            stage = groups[stage as usize];
        }
        stage
    };
    let mut jobs = Vec::new();
    for (_, step) in index.steps() {
        let Step::JobStart { stages, .. } = step else { continue };
        let first = stages.first().map(|state| group_of(&mut groups, index.stage_of(state.attempt)));
        for state in stages {
            let group = group_of(&mut groups, index.stage_of(state.attempt));
            groups[group as usize] = first.unwrap_or(group);
        }
        jobs.push((first, stages.len() as u32));
    }
    let mut wanted = vec![false; groups.len()];
    stages.for_each(|stage| wanted[group_of(&mut groups, stage) as usize] = true);
    let job = jobs
        .iter()
        .position(|job| job.0.is_some_and(|stage| wanted[group_of(&mut groups, stage) as usize]))?;
    Some((jobs[..job].iter().map(|job| job.1).sum(), job as u32))
}
