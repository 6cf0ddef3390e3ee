use std::collections::BTreeSet;
use std::fs;

use events::Event;
use proptest::prelude::*;
use scheduler::{Step, divide, parse_workload};

use crate::support::{Run, any_program, each_event, fixture, seeded, shipped};

fn mistake(text: &str) -> String {
    parse_workload(text, "test.toml").unwrap_err().to_string()
}

#[test]
fn a_mistake_in_the_program_gets_its_line_and_cause() {
    let cases = [
        ("a.reduceBykey()", "RDDs have no operation `reduceBykey`; did you mean `reduceByKey`?"),
        ("aa.count()", "no RDD is named `aa` yet; did you mean `a`?"),
        ("a.map(secs = 2)", "`map` does not take `secs`; its options are: seconds, skew, fail, error, ratio"),
        ("a.map(x => x)", "unexpected `>`: calls take RDDs, numbers from 0 up and text, but no functions"),
        ("a.reduceByKey(0)", "`partitions` must be a whole number from 1 up, not 0"),
        ("a.join()", "`join` takes one other RDD, as in `left.join(right)`"),
        ("a.coalesce()", "`coalesce` needs a count of partitions: `coalesce(8)`"),
        ("a.zip(parallelize(3))", "zipped RDDs need as many partitions each, not 2 and 3"),
        ("a.count().map()", "`count` gives no RDD to call `map` on"),
        ("b = a.count()", "an RDD is needed here, but this ends in an action or a command"),
        ("a.count", "`count` needs parentheses: `count()`"),
        ("count()", "`count` is called on an RDD, as in `rdd.count()`"),
        ("a.setName(\"x)", "this text has no closing quote"),
        ("a.reduceByKey(2", "the arguments of `reduceByKey` lack a `,` or the closing `)`"),
        ("repeat 3 { a.count()", "this loop has no closing `}`"),
        ("repeat 9999999999 { }", "the program takes over 5000000 steps: shorten its loops"),
        ("repeat 40 { a = a.union(a) }", "this makes 134217728 partitions, and the limit is 100000000"),
        (&"union(".repeat(9999), "loops and arguments nest more than 32 deep"),
    ];
    for (statement, cause) in cases {
        let text = format!("# A comment\nprogram = '''\na = parallelize(2)\n\n{statement}\n'''");
        assert_eq!(mistake(&text), format!("line 5: {cause}"));
        assert_eq!(mistake(&text.replace('\n', "\r\n")), format!("line 5: {cause}"));
    }
}

#[test]
fn a_mistake_in_the_settings_gets_its_line_and_cause() {
    let cases = [
        ("executor = 2", "unknown field `executor`"),
        ("cores = 0", "invalid value: integer `0`"),
        ("spark = 'latest'", "`spark` must be a version"),
        ("conf.spark.task.maxFailures = 'many'", "spark.task.maxFailures must be a whole number"),
        ("name = 'unclosed", "invalid literal string"),
    ];
    for (setting, cause) in cases {
        let said = mistake(&format!("program = ''\n{setting}\n"));
        assert!(said.starts_with(&format!("line 2: {cause}")), "{said}");
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_log() {
    let text = fs::read_to_string(fixture("workloads/faults.toml")).unwrap();
    let saved = parse_workload(&format!("\u{feff}{}", text.replace('\n', "\r\n")), "faults.toml").unwrap();
    assert_eq!(Run::of(saved, 0).lines, Run::of(shipped("faults.toml"), 0).lines);
}

/// For each job: its stages' counts of tasks and of parents, and whether they ran.
#[derive(Default)]
struct Jobs {
    listed: Vec<Vec<(u32, u32, usize)>>,
    run: BTreeSet<u32>,
}

impl Jobs {
    fn add(&mut self, event: &Event) {
        match event {
            Event::JobStart(job) => {
                let stages = job.stages.iter().flatten();
                self.listed.push(stages.map(|it| (it.id, it.task_count, it.parent_ids.len())).collect());
            }
            Event::StageSubmitted(submitted) => self.run.extend([submitted.stage.id]),
            _ => {}
        }
    }

    fn shape(&self, job: usize) -> Vec<(u32, usize, bool)> {
        let stages = self.listed[job].iter();
        let mut shape: Vec<_> =
            stages.map(|&(id, tasks, parents)| (tasks, parents, self.run.contains(&id))).collect();
        shape.sort_unstable();
        shape
    }
}

#[test]
fn each_operation_makes_the_jobs_and_stages_that_it_does_in_spark() {
    let (mut ours, mut sparks) = (Jobs::default(), Jobs::default());
    Run::of(shipped("../scheduler/operations.toml"), 0).events().for_each(|event| ours.add(&event));
    each_event(&fixture("scheduler/operations-4.3.0.zstd"), |_, event| sparks.add(event));
    assert_eq!((ours.listed.len(), sparks.listed.len()), (35, 35));
    for job in 0..35 {
        assert_eq!(ours.shape(job), sparks.shape(job), "job {job}");
    }
}

#[test]
fn the_large_workloads_have_their_shapes() {
    let stages_of = |name: &str| {
        let program = shipped(&format!("large/{name}.toml"));
        let jobs =
            program.steps.iter().filter_map(|step| if let Step::Run(job) = step { Some(job) } else { None });
        let stages = jobs.flat_map(|job| divide(&program.lineage, job.rdd));
        stages.map(|stage| (program.lineage[stage.last()].partitions, stage.rdds.len())).collect::<Vec<_>>()
    };
    assert_eq!(stages_of("many-tasks").iter().map(|&(tasks, _)| tasks).sum::<u32>(), 2_000_000);
    assert_eq!(stages_of("wide-stage"), [(1_000_000, 3)]);
    assert_eq!(stages_of("many-stages").len(), 100_000);
    assert_eq!(stages_of("deep-job").len(), 5_000);
    assert_eq!(stages_of("wide-union"), [(10_000, 10_002)]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_file_runs_or_names_one_of_its_lines(
        text in any_program(),
        changes in prop::collection::vec((any::<prop::sample::Index>(), "[(){}.,=+'\"#\\\\\n0aé ]{0,2}"), 1..4),
    ) {
        let mut text: Vec<_> = text.chars().map(String::from).collect();
        for (place, replacement) in changes {
            *place.get_mut(&mut text) = replacement;
        }
        let text = text.concat();
        match parse_workload(&text, "any.toml") {
            Ok(program) => prop_assert!(scheduler::simulate(program, 0, &mut |_| Ok(())).is_ok()),
            Err(mistake) => prop_assert!((1..=text.lines().count() + 1).contains(&mistake.line)),
        }
    }
}
