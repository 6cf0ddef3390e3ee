//! Look-ups over the part of a trace that one Spark reads.

use model::StageKey;
use model::trace::{StageState, Step, Trace};

pub struct Index<'t> {
    pub trace: &'t Trace,
    max_line_bytes: u32,
    /// For each job, the stages that its start lists.
    listings: Vec<&'t [StageState]>,
    pub job_starts: u32,
    /// All attempts, sorted by stage, and where each stage's begin.
    attempts: Vec<u32>,
    first_attempts: Vec<u32>,
    /// For each stage, the last step that lists it. That is when Spark last built its graph.
    pub last_listed: Vec<Option<u32>>,
    /// For each stage, whether it was ever submitted.
    pub ran: Vec<bool>,
}

impl<'t> Index<'t> {
    pub fn new(trace: &'t Trace, max_line_bytes: u32) -> Self {
        let mut attempts: Vec<u32> = (0..trace.attempts.len() as u32).collect();
        attempts.sort_by_key(|&attempt| trace.attempts[attempt as usize].stage);
        let mut first_attempts = vec![0; trace.stages.len() + 1];
        trace.attempts.iter().for_each(|attempt| first_attempts[attempt.stage as usize + 1] += 1);
        (1..first_attempts.len()).for_each(|stage| first_attempts[stage] += first_attempts[stage - 1]);

        let mut index = Self {
            trace,
            max_line_bytes,
            listings: vec![&[]; trace.jobs.len()],
            job_starts: 0,
            attempts,
            first_attempts,
            last_listed: vec![None; trace.stages.len()],
            ran: vec![false; trace.stages.len()],
        };
        let stage_of = |state: &StageState| trace.attempts[state.attempt as usize].stage as usize;
        for (at, step) in index.steps() {
            match step {
                Step::JobStart { job, stages, .. } => {
                    index.listings[*job as usize] = stages;
                    index.job_starts += 1;
                    stages.iter().for_each(|state| index.last_listed[stage_of(state)] = Some(at));
                }
                Step::StageSubmitted(state) => index.ran[stage_of(state)] = true,
                _ => {}
            }
        }
        index
    }

    /// The steps with their positions, less those on lines too long for this Spark.
    pub fn steps(&self) -> impl Iterator<Item = (u32, &'t Step)> + use<'t> {
        let max = self.max_line_bytes;
        (0..).zip(&self.trace.steps).filter(move |(_, step)| match step {
            Step::JobStart { line_bytes, .. } => *line_bytes <= max,
            _ => true,
        })
    }

    pub fn stages_of(&self, job: u32) -> impl Iterator<Item = u32> + use<'t> {
        let trace = self.trace;
        self.listings[job as usize].iter().map(move |state| trace.attempts[state.attempt as usize].stage)
    }

    pub fn attempts_of(&self, stage: u32) -> &[u32] {
        let [first, end] = [stage, stage + 1].map(|stage| self.first_attempts[stage as usize] as usize);
        &self.attempts[first..end]
    }

    pub fn stage_of(&self, attempt: u32) -> u32 {
        self.trace.attempts[attempt as usize].stage
    }

    pub fn stage_id(&self, stage: u32) -> u32 {
        self.trace.stages[stage as usize].id
    }

    pub fn key(&self, attempt: u32) -> StageKey {
        StageKey {
            id: self.stage_id(self.stage_of(attempt)),
            attempt: self.trace.attempts[attempt as usize].number,
        }
    }

    /// The ids of the jobs at the positions that pass, in ascending order.
    pub fn job_ids(&self, passes: impl Fn(usize) -> bool) -> Vec<u32> {
        let mut ids: Vec<_> =
            (0..self.trace.jobs.len()).filter(|&job| passes(job)).map(|job| self.trace.jobs[job]).collect();
        ids.sort_unstable();
        ids
    }
}
