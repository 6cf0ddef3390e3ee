//! Jobs, and their counts as Spark keeps them.

use std::collections::BTreeMap;

use events::{JobEnd, JobStart};
use model::{Job, JobCounts, JobStatus, StageStatus};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::index_set::IndexSet;
use crate::redact::{REDACTED, Redactor};
use crate::tasks::Ending;
use crate::texts::{Texts, tally};

#[derive(Clone, Default)]
pub struct Jobs {
    by_id: BTreeMap<u32, Box<Tracked>>,
    /// The jobs that list each stage id.
    listing: FxHashMap<u32, Vec<u32>>,
}

/// Spark goes on counting for a job that has ended, but shows that only when a stage's last task ends.
#[derive(Clone, Default)]
pub struct Tracked {
    shown: Job,
    counts: JobCounts,
    completed_tasks: IndexSet,
    completed_stages: FxHashSet<u32>,
    skipped_stages: FxHashSet<u32>,
}

pub fn execution_id(start: &JobStart<'_>) -> Option<i64> {
    start.properties.get("spark.sql.execution.id")?.parse().ok()
}

pub fn tags(list: Option<&str>) -> Vec<&str> {
    let mut tags: Vec<_> = list.unwrap_or_default().split(',').filter(|tag| !tag.is_empty()).collect();
    tags.sort_unstable();
    tags.dedup();
    tags
}

impl Jobs {
    pub fn start(&mut self, start: &JobStart<'_>, texts: &mut Texts, redactor: &Redactor) {
        let stages = start.stages.as_deref().unwrap_or_default();
        let unnamed = if start.stages.is_none() && !start.stage_ids.is_empty() { "unknown" } else { "" };
        let property = |key| redactor.get(&start.properties, key);
        // A SQL execution takes its description from this property, and so shares any secret in it.
        if property("spark.job.description") == Some(REDACTED) {
            start
                .properties
                .get("spark.job.description")
                .filter(|text| !text.is_empty())
                .inspect(|text| texts.hide(text));
        }
        let shown = Job {
            id: start.job_id,
            name: texts.id(stages.iter().max_by_key(|stage| stage.id).map_or(unnamed, |stage| &stage.name)),
            description: property("spark.job.description").map(|text| texts.id(text)),
            group: property("spark.jobGroup.id").map(|text| texts.id(text)),
            tags: tags(property("spark.job.tags")).into_iter().map(|tag| texts.id(tag)).collect(),
            submitted: start.time.filter(|&time| time > 0),
            stage_ids: start.stage_ids.clone(),
            execution_id: execution_id(start),
            ..Job::default()
        };
        let unfinished = stages.iter().filter(|stage| stage.completed.is_none());
        let tasks = unfinished.map(|stage| i64::from(stage.task_count)).sum();
        for &stage_id in &start.stage_ids {
            let jobs = self.listing.entry(stage_id).or_default();
            if jobs.last() != Some(&start.job_id) {
                jobs.push(start.job_id);
            }
        }
        let counts = JobCounts { tasks, ..JobCounts::default() };
        self.by_id.insert(start.job_id, Box::new(Tracked { shown, counts, ..Tracked::default() }));
    }

    pub fn get(&mut self, id: u32) -> Option<&mut Tracked> {
        self.by_id.get_mut(&id).map(Box::as_mut)
    }

    #[inline]
    pub fn each(&mut self, ids: &[u32], mut change: impl FnMut(&mut Tracked)) {
        for &id in ids {
            self.get(id).map(&mut change);
        }
    }

    pub fn listing(&self, stage_id: u32) -> &[u32] {
        self.listing.get(&stage_id).map_or(&[], Vec::as_slice)
    }

    pub fn running_with(&self, stage_id: u32) -> Vec<u32> {
        self.listing(stage_id).iter().copied().filter(|id| self.by_id[id].is_running()).collect()
    }

    pub fn has_succeeded(&self, id: u32) -> bool {
        self.by_id[&id].shown.status == JobStatus::Succeeded
    }

    pub fn finish(self) -> Vec<Job> {
        let finish = |mut job: Box<Tracked>| {
            if job.is_running() {
                job.show_counts();
            }
            job.shown
        };
        self.by_id.into_values().map(finish).collect()
    }
}

impl Tracked {
    pub fn is_running(&self) -> bool {
        self.shown.status == JobStatus::Running
    }

    pub fn stage_ids(&self) -> &[u32] {
        &self.shown.stage_ids
    }

    pub fn end(&mut self, end: &JobEnd<'_>, texts: &mut Texts) {
        self.shown.status = if end.result.succeeded() { JobStatus::Succeeded } else { JobStatus::Failed };
        self.shown.failure = end.result.exception.as_ref().map(|exception| texts.id(&exception.message));
        self.shown.completed = end.time.filter(|&time| time > 0);
        self.show_counts();
    }

    pub fn show_counts(&mut self) {
        self.counts.completed_stages = self.completed_stages.len() as i64;
        self.counts.skipped_stages = self.skipped_stages.len() as i64;
        self.shown.counts = self.counts.clone();
    }

    pub fn stage_submitted(&mut self, stage_id: u32) {
        self.completed_stages.remove(&stage_id);
        self.counts.active_stages += 1;
    }

    pub fn stage_completed(&mut self, stage_id: u32, status: StageStatus, tasks: u32) {
        match status {
            StageStatus::Complete => _ = self.completed_stages.insert(stage_id),
            StageStatus::Skipped => self.stage_skipped(stage_id, tasks),
            _ => self.counts.failed_stages += 1,
        }
        self.counts.active_stages -= 1;
    }

    pub fn stage_skipped(&mut self, stage_id: u32, tasks: u32) {
        self.skipped_stages.insert(stage_id);
        self.counts.skipped_tasks += i64::from(tasks);
    }

    pub fn task_started(&mut self) {
        self.counts.active_tasks += 1;
    }

    pub fn task_ended(&mut self, ending: &Ending) {
        let counts = &mut self.counts;
        counts.active_tasks += ending.change.active;
        counts.completed_tasks += ending.change.completed;
        counts.failed_tasks += ending.change.failed;
        counts.killed_tasks += ending.change.killed;
        if ending.succeeded() && self.completed_tasks.insert(ending.stage.id, ending.index) {
            counts.completed_indices += 1;
        }
        if let Some(reason) = ending.kill_reason {
            tally(&mut counts.kill_reasons, reason);
        }
    }
}
