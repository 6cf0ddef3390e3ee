//! Spark 2.3 and later: a stage's graph goes with its last row, and a job's DAG needs every graph.

use super::index::Index;
use super::pages::{Cleanup, Counted, Item, Pages, Shown};
use super::table::{Change, Table};
use super::writes::Writes;
use crate::{Limit, Limits};

pub fn run(index: &Index, writes: &Writes, limits: &Limits) -> Pages {
    let mut pages = Pages::new(index);

    let stage_rows = writes.stages.run(limits[Limit::Stages], |change, held| match change {
        Change::Over { write, rows } => {
            begin_cleanup(&mut pages, Counted::StageRows, &writes.stages, write, rows)
        }
        Change::Settled { write, rows } => {
            pages.count_stages(writes.stages.writes[write as usize].step, rows)
        }
        Change::Evicted { row } => {
            let loss = evict(&mut pages, Item::AttemptRow(row));
            let stage = index.stage_of(row);
            // Only a job's start builds a graph, and it does so after it has written its rows.
            let for_good = index.last_listed[stage as usize] < Some(pages.cleanup_of(loss).step);
            let last_row = index.attempts_of(stage).iter().all(|&other| held[other as usize].is_none());
            if for_good && last_row && pages.has_graph(index, stage) {
                pages.lose(Item::StageGraph(stage), Some(loss));
            }
        }
    });
    for (attempt, write) in stage_rows.into_iter().enumerate() {
        let Some(write) = write else { continue };
        pages.attempt_rows[attempt] = true;
        pages.attempts[attempt] = match writes.stages.writes[write as usize].has_tasks {
            false => Shown::NoTasks,
            true if pages.has_graph(index, index.stage_of(attempt as u32)) => Shown::Dag,
            true => Shown::NoDag,
        };
    }

    let job_rows = writes.jobs.run(limits[Limit::Jobs], |change, _| match change {
        Change::Over { write, rows } => {
            begin_cleanup(&mut pages, Counted::JobRows, &writes.jobs, write, rows)
        }
        Change::Evicted { row } => drop(evict(&mut pages, Item::JobRow(row))),
        Change::Settled { .. } => {}
    });
    for job in (0..job_rows.len()).filter(|&job| job_rows[job].is_some()) {
        let mut stages = index.stages_of(job as u32).peekable();
        let whole = stages.peek().is_some() && stages.all(|stage| pages.has_graph(index, stage));
        pages.jobs[job] = if whole { Shown::Dag } else { Shown::NoDag };
    }
    pages
}

/// The stages whose rows the store held when a cleanup began, and whether each row was a skipped one.
pub fn counted_stages(index: &Index, writes: &Writes, limit: u32, cleanup: Cleanup) -> Vec<(u32, bool)> {
    let mut stages = Vec::new();
    writes.stages.run(limit, |change, held| {
        if matches!(change, Change::Over { write, .. } if write + 1 == cleanup.added) {
            let rows = held.iter().flatten().map(|&write| writes.stages.writes[write as usize]);
            stages.extend(rows.map(|write| {
                let stage = index.stage_of(write.row);
                (stage, write.skipped || !index.ran[stage as usize])
            }));
        }
    });
    stages
}

fn begin_cleanup(pages: &mut Pages, counted: Counted, table: &Table, write: u32, count: u32) {
    let step = table.writes[write as usize].step;
    pages.cleanups.push(Cleanup { counted, step, count, removed: 0, added: write + 1 });
}

fn evict(pages: &mut Pages, row: Item) -> u32 {
    if let Some(cleanup) = pages.cleanups.last_mut() {
        cleanup.removed += 1;
    }
    pages.lose(row, None)
}
