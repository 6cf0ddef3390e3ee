//! Starts and ends jobs. A stage lives for as long as a running job lists it.

use std::collections::BTreeSet;
use std::io;

use events::{Event, JobEnd, JobStart};

use super::stages::{LiveStage, State};
use super::{JobId, Simulation, describe};
use crate::divide::StageId;
use crate::program::Action;
use crate::repro::job_result;

impl Simulation<'_> {
    pub(super) fn start_job(&mut self, action: Action) -> io::Result<JobId> {
        let job = self.next_job;
        self.next_job += 1;
        // A job on no partitions uses up an id, but leaves no trace before Spark 3.0.
        if action.partitions == 0 && self.version < (3, 0) {
            return Ok(job);
        }
        let stage_ids = if action.partitions == 0 { Vec::new() } else { self.list_stages(job, &action) };
        let stages = stage_ids.iter().map(|id| describe::stage(&self.stages[id], &self.data)).collect();
        (self.listener)(&Event::JobStart(JobStart {
            job_id: job,
            time: Some(self.now),
            stages: Some(stages),
            stage_ids: stage_ids.clone(),
            properties: describe::job_properties(action.description.as_deref()),
        }))?;
        self.summary.jobs += 1;
        let result_stage = stage_ids.last().copied();
        self.jobs.insert(job, stage_ids);
        match result_stage {
            Some(stage) => self.submit(stage)?,
            None => self.end_job(job, None)?,
        }
        Ok(job)
    }

    /// The job's result stage and all its ancestors, whether or not they will run.
    fn list_stages(&mut self, job: JobId, action: &Action) -> Vec<StageId> {
        let mut stack = Vec::new();
        for stage in self.divider.new_stages(&self.data.lineage, action.rdd) {
            self.summary.stages += 1;
            stack.extend(stage.shuffle.is_none().then_some(stage.id));
            self.stages.insert(stage.id, LiveStage::new(stage, job, action, &self.data.lineage));
        }
        let mut listed = Vec::new();
        while let Some(id) = stack.pop() {
            let stage = self.stage(id);
            if stage.jobs.insert(job) {
                listed.push(id);
                stack.extend(&stage.shape.parents);
            }
        }
        listed.sort_unstable();
        listed
    }

    /// Cancels and forgets the stages that no other job lists.
    pub(super) fn end_job(&mut self, job: JobId, failure: Option<&str>) -> io::Result<()> {
        for id in self.jobs.remove(&job).unwrap_or_default() {
            self.stage(id).jobs.remove(&job);
            if self.stage(id).jobs.is_empty() {
                self.cancel_stage(id, failure.unwrap_or("No running job needs this stage"))?;
                if let Some(shuffle) = self.stages.remove(&id).and_then(|stage| stage.shape.shuffle) {
                    self.divider.release(shuffle);
                }
            }
        }
        self.summary.failed_jobs += u64::from(failure.is_some());
        (self.listener)(&Event::JobEnd(JobEnd {
            job_id: job,
            time: Some(self.now),
            result: job_result(failure),
        }))
    }

    /// A task has failed too often: its stage fails, and so does every job that waits for it.
    pub(super) fn abort_stage(&mut self, failed: StageId, reason: &str) -> io::Result<()> {
        self.cancel_stage(failed, reason)?;
        let mut jobs = BTreeSet::new();
        let mut stack = vec![failed];
        while let Some(id) = stack.pop() {
            let stage = self.stage(id);
            jobs.extend(stage.result.as_ref().map(|_| stage.first_job));
            for child in std::mem::take(&mut stage.waiters) {
                if let Some(waiter) = self.stages.get_mut(&child).filter(|waiter| waiter.waits_for(id)) {
                    waiter.state = State::Idle;
                    stack.push(child);
                }
            }
        }
        jobs.into_iter().try_for_each(|job| self.end_job(job, Some(reason)))
    }
}
