use std::collections::{BTreeMap, BTreeSet};

use events::Event;
use proptest::prelude::*;
use scheduler::parse_workload;

use crate::support::{Run, any_program, each_event, fixture, program, seeded, shipped};

fn story(settings: &str, text: &str) -> String {
    Run::of(program(&format!("executors = 1\n{settings}\n"), text), 0).story()
}

#[test]
fn a_later_job_lists_its_skipped_stages_under_new_ids() {
    assert_eq!(
        story("", "a = parallelize(3).reduceByKey(2) a.count() a.count()"),
        "job 0 [0, 1], 0.0x3, 1.0x2, job 0 done, job 1 [2, 3], 3.0x2, job 1 done"
    );
}

#[test]
fn jobs_that_overlap_share_a_stage() {
    assert_eq!(
        story("cores = 1", "a = parallelize(3).reduceByKey(2) a.countAsync() a.countAsync()"),
        "job 0 [0, 1], 0.0x3, job 1 [0, 2], 1.0x2, 2.0x2, job 0 done, job 1 done"
    );
}

#[test]
fn a_cached_rdd_hides_a_lost_shuffle_file_until_it_is_unpersisted() {
    assert_eq!(
        story(
            "cores = 1",
            "a = parallelize(3).reduceByKey(2).cache() a.count() a.loseShuffleFile() a.count() a.unpersist() a.count()"
        ),
        "job 0 [0, 1], 0.0x3, 1.0x2, job 0 done, job 1 [2, 3], 3.0x2, job 1 done, \
         job 2 [4, 5], 5.0x2, FetchFailed, 5.0 failed, 4.1x1, 5.1x2, job 2 done"
    );
}

#[test]
fn before_spark_3_3_a_skipped_stage_runs_as_attempt_0() {
    let told =
        story("spark = '3.2.4'", "a = parallelize(3).reduceByKey(1) a.count() a.loseShuffleFile() a.count()");
    assert!(
        told.ends_with("job 1 [2, 3], 3.0x1, FetchFailed, 3.0 failed, 2.0x1, 3.1x1, job 1 done"),
        "{told}"
    );
}

#[test]
fn a_task_is_retried_until_it_has_failed_too_often() {
    let thrown = |times| "ExceptionFailure, ".repeat(times);
    assert_eq!(
        story("", "parallelize(1, fail = 3).count()"),
        format!("job 0 [0], 0.0x1, {}job 0 done", thrown(3))
    );
    assert_eq!(
        story("conf.spark.task.maxFailures = 2", "parallelize(1, fail = 3).reduceByKey(2).count()"),
        format!("job 0 [0, 1], 0.0x1, {}0.0 failed, job 0 failed", thrown(2))
    );
}

#[test]
fn a_failed_job_cancels_its_other_stages() {
    let told = story("", "parallelize(1, fail = 'always').join(parallelize(1, seconds = 60)).count()");
    assert!(told.ends_with("0.0 failed, 1.0 failed, job 0 failed, TaskKilled"), "{told}");
}

#[test]
fn an_empty_job_is_logged_from_spark_3() {
    let text = "emptyRDD().count() parallelize(1).count()";
    assert_eq!(story("", text), "job 0 [], job 0 done, job 1 [0], 0.0x1, job 1 done");
    assert_eq!(story("spark = '2.4.8'", text), "job 1 [0], 0.0x1, job 1 done");
}

#[test]
fn a_checkpoint_cuts_the_lineage() {
    assert_eq!(
        story("", "a = parallelize(2).reduceByKey(1).checkpoint() a.count() a.count()"),
        "job 0 [0, 1], 0.0x2, 1.0x1, job 0 done, job 1 [2, 3], 3.0x1, job 1 done, job 2 [4], 4.0x1, job 2 done"
    );
}

#[test]
fn the_iterative_workload_makes_the_jobs_and_stages_of_real_spark() {
    let describe = |event: &Event| match event {
        Event::JobStart(job) => {
            let stages = job.stages.iter().flatten().map(|stage| {
                let rdds: BTreeSet<_> =
                    stage.rdds.iter().map(|rdd| (rdd.id, &*rdd.name, &rdd.parent_ids)).collect();
                (stage.id, format!("{} {:?} {rdds:?}", stage.task_count, stage.parent_ids))
            });
            Some(format!("{:?}", stages.collect::<BTreeMap<_, _>>()))
        }
        Event::StageCompleted(completed) => Some(completed.stage.id.to_string()),
        _ => None,
    };
    let mut real = Vec::new();
    each_event(&fixture("logs/iterative-2.2.3.zstd"), |_, event| real.extend(describe(event)));
    let run = Run::of(shipped("iterative.toml"), 0);
    assert!(run.events().filter_map(|event| describe(&event)).eq(real));
    assert_eq!((run.summary.jobs, run.summary.stages, run.summary.stages_run), (120, 7380, 240));
}

#[test]
fn the_seed_decides_the_log() {
    let lines = |seed| Run::of(shipped("faults.toml"), seed).lines;
    assert_eq!(lines(1), lines(1));
    assert_ne!(lines(1).last(), lines(2).last());
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn everything_that_starts_ends_and_no_core_is_shared(text in any_program(), seed: u64) {
        let program = parse_workload(&text, "any.toml").unwrap();
        let cores = usize::from(program.cluster.cores);
        let (mut jobs, mut stages, mut tasks) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
        for event in Run::of(program, seed).events() {
            match event {
                Event::JobStart(job) => prop_assert!(jobs.insert(job.job_id, job.stage_ids).is_none()),
                Event::JobEnd(job) => prop_assert!(jobs.remove(&job.job_id).is_some()),
                Event::StageSubmitted(it) => {
                    prop_assert!(jobs.values().any(|listed| listed.contains(&it.stage.id)));
                    prop_assert!(stages.insert(it.stage.id, (it.stage.attempt, it.stage.task_count)).is_none());
                }
                Event::StageCompleted(it) => {
                    let (attempt, unfinished) = stages.remove(&it.stage.id).unwrap();
                    prop_assert_eq!((attempt, unfinished == 0), (it.stage.attempt, it.stage.failure.is_none()));
                }
                Event::TaskStart(start) => {
                    prop_assert_eq!(stages[&start.stage_id].0, start.stage_attempt);
                    prop_assert!(tasks.insert(start.task.id) && tasks.len() <= cores);
                }
                Event::TaskEnd(end) => {
                    prop_assert!(tasks.remove(&end.task.id));
                    if let Some((_, unfinished)) = stages.get_mut(&end.stage_id).filter(|it| it.0 == end.stage_attempt) {
                        *unfinished -= u32::from(&*end.reason.reason == "Success");
                    }
                }
                _ => {}
            }
        }
        prop_assert!(jobs.is_empty() && stages.is_empty() && tasks.is_empty());
    }
}
