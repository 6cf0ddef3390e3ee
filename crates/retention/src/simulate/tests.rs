//! The quick searches against the plain way, on random traces. The rules themselves are tested against
//! recordings of real Spark, in the binary's tests.

use model::trace::{StageState, Step, TaskCounts, TaskEvent, TaskLog, Trace, TracedAttempt, TracedStage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Simulator, Target};
use crate::scenario::Spark;
use crate::{Limit, Limits, Ui};

/// Jobs that overlap and share stages, with retries, late tasks and an end that may be missing.
#[derive(Default)]
struct Program {
    trace: Trace,
    /// For each stage, what a job's start would now say of it.
    latest: Vec<StageState>,
    running: Vec<(u32, Vec<u32>)>,
    late_tasks: Vec<(u32, i64)>,
    clock: i64,
}

impl Program {
    fn play(moves: &[(u8, u8)], shares: bool) -> Trace {
        let mut program = Self::default();
        for &(kind, pick) in moves {
            program.clock += i64::from(pick % 2);
            match kind % 8 {
                0 | 1 => program.start_job(pick, shares),
                2 | 3 => program.end_job(pick),
                4 if shares => program.end_late_task(),
                _ => program.run_stage(pick, shares && kind % 5 == 0),
            }
        }
        program.trace
    }

    fn new_attempt(&mut self, stage: u32, number: u32) -> StageState {
        self.trace.attempts.push(TracedAttempt { stage, number });
        StageState {
            attempt: self.trace.attempts.len() as u32 - 1,
            has_submission_time: false,
            completion_time: None,
        }
    }

    fn start_job(&mut self, pick: u8, shares: bool) {
        let shared = self.running.last().filter(|_| shares && pick.is_multiple_of(3));
        let mut stages: Vec<u32> =
            shared.map_or_else(Vec::new, |job| job.1.iter().copied().take(2).collect());
        for _ in 0..pick % 7 {
            let id = self.trace.stages.len() as u32;
            self.trace.stages.push(TracedStage { id, root_rdds: 1 });
            let state = self.new_attempt(id, 0);
            self.latest.push(state);
            stages.push(id);
        }
        let job = self.trace.jobs.len() as u32;
        self.trace.jobs.push(job);
        let listed = stages.iter().map(|&stage| self.latest[stage as usize]).collect();
        self.trace.steps.push(Step::JobStart { job, time: self.clock, line_bytes: 1, stages: listed });
        self.running.push((job, stages));
    }

    fn end_job(&mut self, pick: u8) {
        if !self.running.is_empty() {
            let (job, _) = self.running.remove(usize::from(pick) % self.running.len());
            self.trace.steps.push(Step::JobEnd { job, time: self.clock, failed: pick.is_multiple_of(5) });
        }
    }

    fn run_stage(&mut self, pick: u8, leaves_a_task: bool) {
        let stages = self.running.last().map_or(&[][..], |job| &job.1);
        let Some(&stage) = stages.get(usize::from(pick) % stages.len().max(1)) else { return };
        let mut state = self.latest[stage as usize];
        if state.has_submission_time {
            state = self.new_attempt(stage, self.trace.attempts[state.attempt as usize].number + 1);
        }
        state.has_submission_time = true;
        self.trace.steps.push(Step::StageSubmitted(state));

        let mut log = TaskLog::new(state.attempt);
        let started = u32::from(pick % 5 + 1);
        log.counts = TaskCounts { started, ended: started - u32::from(leaves_a_task), resubmitted: 0 };
        for task in 0..started {
            log.push(TaskEvent::Start(task.into()));
            if task < log.counts.ended {
                log.push(TaskEvent::End(task.into()));
            } else {
                self.late_tasks.push((self.trace.tasks.len() as u32, task.into()));
            }
        }
        self.trace.steps.push(Step::Tasks { attempt: state.attempt, counts: log.counts });
        self.trace.tasks.push(log);
        state.completion_time = Some(self.clock);
        self.latest[stage as usize] = state;
        self.trace.steps.push(Step::StageCompleted { stage: state, failed: leaves_a_task });
    }

    fn end_late_task(&mut self) {
        let Some((log, task)) = self.late_tasks.pop() else { return };
        let log = &mut self.trace.tasks[log as usize];
        log.push(TaskEvent::End(task));
        log.counts.ended += 1;
        self.trace.steps.push(Step::Tasks {
            attempt: log.attempt,
            counts: TaskCounts { ended: 1, ..TaskCounts::default() },
        });
    }
}

fn sparks() -> impl Strategy<Value = Spark> {
    let sparks = [
        ("1.6", Ui::History),
        ("2.1", Ui::History),
        ("2.2", Ui::History),
        ("2.4", Ui::History),
        ("4.3", Ui::History),
        ("4.3", Ui::Live),
    ];
    prop::sample::select(sparks.to_vec()).prop_map(|(version, ui)| Spark {
        version: version.parse().unwrap(),
        ui,
        max_line_bytes: u32::MAX,
    })
}

fn traces() -> impl Strategy<Value = Trace> {
    (prop::collection::vec(any::<(u8, u8)>(), 0..120), any::<bool>())
        .prop_map(|(moves, shares)| Program::play(&moves, shares))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_search_finds_what_trying_every_value_finds(trace in traces(), spark in sparks()) {
        let simulator = Simulator::new(&trace, spark);
        let jobs = (0..trace.jobs.len() as u32).map(Target::Job);
        let attempts = (0..trace.attempts.len() as u32).step_by(3).map(Target::Attempt);
        let targets: Vec<_> = jobs.chain(attempts).chain([Target::Everything]).collect();
        for limit in [Limit::Stages, Limit::Jobs] {
            let runs: Vec<_> = (0..220).map(|value| simulator.pages(&Limits::LIFTED.with(limit, value))).collect();
            for &target in &targets {
                let least = runs.iter().rposition(|pages| !simulator.keeps(target, pages)).map_or(0, |value| value + 1);
                prop_assert_eq!(simulator.least(target, limit, 0), least as u32, "{:?} {:?}", target, limit);
            }
        }
    }

    #[test]
    fn a_fix_keeps_the_dag_whatever_the_other_limits(trace in traces(), spark in sparks(), stages in 0..60_u32, jobs in 0..20_u32) {
        let simulator = Simulator::new(&trace, spark);
        let limits = Limits::default().with(Limit::Stages, stages).with(Limit::Jobs, jobs);
        for target in (0..trace.jobs.len() as u32).map(Target::Job) {
            let fixed = simulator.fix(target, &limits).into_iter().fold(limits, |limits, (limit, value)| limits.with(limit, value));
            prop_assert!(simulator.keeps(target, &simulator.pages(&fixed)), "{:?}", target);
        }
    }

    #[test]
    fn nothing_is_lost_at_safe_and_tasks_are_just_below_it(trace in traces(), spark in sparks()) {
        let simulator = Simulator::new(&trace, spark);
        let safe = simulator.safe().into_iter().fold(Limits::default(), |limits, (limit, value)| limits.with(limit, value));
        let (outcome, unlimited) = (simulator.run(&safe), simulator.unlimited());
        prop_assert!(outcome.pages.shows_the_same_as(&unlimited.pages));
        prop_assert_eq!(&outcome.tasks, &unlimited.tasks);
        if let Some(below) = safe[Limit::Tasks].checked_sub(1).filter(|_| Limit::Tasks.exists_in(spark.version)) {
            prop_assert_ne!(&simulator.run(&safe.with(Limit::Tasks, below)).tasks, &unlimited.tasks);
        }
    }
}
