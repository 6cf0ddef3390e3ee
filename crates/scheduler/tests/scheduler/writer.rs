use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use events::{ApplicationEnd, Event};
use model::{JobStatus, TaskCounts};
use proptest::prelude::*;
use scheduler::{LogOptions, LogWriter, Summary, parse_workload, simulate};
use tempfile::tempdir;

use crate::support::{Run, any_program, each_event, replayed, seeded, shipped, write_log};

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name()).collect();
    names.sort();
    names.into_iter().map(|name| name.into_string().unwrap()).collect()
}

fn every_form() -> impl Iterator<Item = LogOptions> {
    let options = |zstd, roll_at| LogOptions { zstd, roll_at, overwrite: false };
    [options(false, None), options(true, None), options(false, Some(50_000)), options(true, Some(50_000))]
        .into_iter()
}

#[test]
fn every_form_reads_back_as_the_same_events() {
    let run = Run::of(shipped("faults.toml"), 0);
    for options in every_form() {
        let folder = tempdir().unwrap();
        let mut log = LogWriter::create(folder.path(), "app-1", options).unwrap();
        simulate(shipped("faults.toml"), 0, &mut |event| log.write(event)).unwrap();
        let mut expected = run.events();
        each_event(&log.close().unwrap(), |_, event| assert_eq!(Some(event), expected.next().as_ref()));
        assert_eq!(expected.next(), None, "{options:?}");
    }
}

#[test]
fn a_stage_event_can_be_read_as_soon_as_it_is_written() {
    let run = Run::of(shipped("figure.toml"), 0);
    for options in every_form() {
        let folder = tempdir().unwrap();
        let mut log = LogWriter::create(folder.path(), "app-1", options).unwrap();
        for (written, event) in (1..).zip(run.events()) {
            log.write(&event).unwrap();
            if matches!(event, Event::JobStart(_) | Event::StageCompleted(_)) {
                let mut read = 0;
                each_event(folder.path(), |_, _| read += 1);
                assert_eq!(read, written, "{options:?}");
            }
        }
    }
}

#[test]
fn a_log_has_the_names_that_spark_gives_it() {
    let folder = tempdir().unwrap();
    let single =
        LogWriter::create(folder.path(), "My App.1", LogOptions { zstd: true, ..<_>::default() }).unwrap();
    assert_eq!(names(folder.path()), ["my-app_1.zstd.inprogress"]);
    single.close().unwrap();
    assert_eq!(names(folder.path()), ["my-app_1.zstd"]);

    let mut rolling =
        LogWriter::create(folder.path(), "a", LogOptions { roll_at: Some(1), ..<_>::default() }).unwrap();
    (0..2).for_each(|_| rolling.write(&Event::ApplicationEnd(ApplicationEnd::default())).unwrap());
    assert_eq!(
        names(&folder.path().join("eventlog_v2_a")),
        ["appstatus_a.inprogress", "events_1_a", "events_2_a"]
    );
    assert_eq!(names(&rolling.close().unwrap()), ["appstatus_a", "events_1_a", "events_2_a"]);
}

#[test]
fn a_log_is_replaced_only_on_request() {
    for options in every_form() {
        let folder = tempdir().unwrap();
        let create = |options| LogWriter::create(folder.path(), "a", options);
        create(options).unwrap().close().unwrap();
        assert_eq!(create(options).err().unwrap().kind(), ErrorKind::AlreadyExists);
        create(LogOptions { overwrite: true, ..options }).unwrap().close().unwrap();
        assert_eq!(names(folder.path()).len(), 1);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn what_is_written_replays_to_what_was_scheduled(text in any_program(), seed: u64) {
        let (folder, program) = (tempdir().unwrap(), parse_workload(&text, "any.toml").unwrap());
        let lineage = program.lineage.clone();
        let (path, scheduled) = write_log(program, seed, folder.path());
        let app = replayed(&path);
        let run = || app.stages.iter().filter(|stage| stage.status.was_submitted());
        let tasks = |count: fn(&TaskCounts) -> i64| app.stages.iter().map(|it| count(&it.work().counts) as u64).sum();
        let found = Summary {
            jobs: app.jobs.len() as u64,
            failed_jobs: app.jobs.iter().filter(|job| job.status == JobStatus::Failed).count() as u64,
            stages: app.stages.iter().map(|stage| stage.key.id).collect::<BTreeSet<_>>().len() as u64,
            stages_run: run().map(|stage| stage.key.id).collect::<BTreeSet<_>>().len() as u64,
            stage_attempts: run().count() as u64,
            tasks: tasks(|counts| counts.completed + counts.failed + counts.killed),
            failed_tasks: tasks(|counts| counts.failed + counts.killed),
            millis: app.summary.ended.unwrap() - app.summary.started,
        };
        prop_assert_eq!(found, scheduled);
        prop_assert_eq!(&app.anomalies, &[]);
        prop_assert_eq!(app.property("spark.dagback.simulated"), Some("true"));
        for rdd in app.rdds.iter().filter(|_| !text.contains("checkpoint")) {
            let parents = lineage[rdd.id].dependencies.iter().map(|it| it.parent()).collect();
            prop_assert_eq!((app.text(rdd.name), &rdd.parent_ids), (&*lineage[rdd.id].name, &Some(parents)));
        }
    }
}
