//! Tasks come back from their columns as they went in, and figures are worded as Spark words them.

use std::sync::Arc;

use model::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn stored(tasks: &[Task], keeper: Arc<dyn Blobs>) -> Application {
    let (mut bulk, mut writer) = (BulkWriter::new(keeper), TaskWriter::default());
    tasks.iter().for_each(|task| writer.push(task.clone(), &mut bulk));
    let stages = vec![Stage { tasks: writer.finish(&mut bulk), ..Stage::default() }];
    Application { stages, bulk: bulk.finish(), ..Application::default() }
}

fn any_task() -> impl Strategy<Value = Task> {
    let number = || prop_oneof![4 => 0..3_i64, 4 => 0..100_000_i64, 1 => any::<i64>()];
    (any::<i64>(), [number(), number(), number(), number(), number()], 0..5_usize, 0..20_u32).prop_map(
        |(id, [launched, duration, result_fetch_start, run_time, bytes], status, rare)| {
            let mut task = Task { id, launched, duration, result_fetch_start, ..Task::default() };
            task.status = TaskStatus::ALL[status];
            task.metrics[Metric::RunTime] = run_time;
            task.metrics[Metric::ShuffleWriteRecords] = bytes;
            task.error = (rare < 2).then_some(TextId(rare));
            task.accumulators.extend((rare == 0).then(|| Accumulator { id, ..Accumulator::default() }));
            task
        },
    )
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn tasks_survive_and_columns_agree_with_them(written in prop::collection::vec(any_task(), 0..2500), offset in 0..2600_usize) {
        let app = stored(&written, Arc::new(MemoryBlobs::default()));
        let tasks = app.tasks(&app.stages[0]).unwrap();
        prop_assert_eq!(&(0..tasks.len()).map(|at| tasks.get(at)).collect::<Vec<_>>(), &written);
        let each = |figure: fn(&Task) -> i64| written.iter().map(figure).collect::<Vec<_>>();
        prop_assert_eq!(tasks.column(Column::SchedulerDelay), each(Task::scheduler_delay));
        prop_assert_eq!(tasks.column(Column::GettingResultTime), each(Task::getting_result_time));

        let durations = each(|task| task.duration);
        let mut sorted: Vec<_> = (0..written.len()).collect();
        sorted.sort_by_key(|&at| std::cmp::Reverse((durations[at], written[at].id)));
        let page: Vec<_> = sorted.iter().copied().skip(offset).take(50).collect();
        prop_assert_eq!(tasks.page(&sorted, &durations, true, offset, 50), page);

        let mut successful: Vec<_> = written.iter().filter(|task| task.status == TaskStatus::Success).map(|task| task.duration).collect();
        successful.sort_unstable();
        let expected = successful.last().map(|&last| vec![vec![successful[0], successful[successful.len() / 2], last]]);
        prop_assert_eq!(tasks.quantiles(&[Column::Duration], &[0.0, 0.5, 1.0]), expected);
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn quantiles_are_those_of_the_sorted_values(
        mut values in prop::collection::vec(prop_oneof![-9..9_i64, any::<i64>()], 1..60),
        fractions in prop::collection::vec(-0.5..1.5_f64, 0..8),
    ) {
        let found = quantiles(&mut values, &fractions);
        values.sort_unstable();
        let expected = fractions.iter().map(|fraction| values[((fraction * values.len() as f64) as usize).min(values.len() - 1)]);
        prop_assert_eq!(found, expected.collect::<Vec<_>>());
    }
}

#[test]
fn a_changed_page_is_damage_and_not_a_wrong_answer() {
    struct Flipping(MemoryBlobs);
    impl Blobs for Flipping {
        fn put(&self, mut page: Vec<u8>) -> u64 {
            let middle = page.len() / 2;
            page[middle] ^= 1;
            self.0.put(page)
        }
        fn get(&self, id: u64) -> Result<Arc<[u8]>, Damaged> {
            self.0.get(id)
        }
    }
    let app = stored(&[Task { id: 77, ..Task::default() }], Arc::new(Flipping(MemoryBlobs::default())));
    assert!(app.tasks(&app.stages[0]).is_err());
}

/// The expected words are those of Spark's `Utils.bytesToString` and `msDurationToString`.
#[test]
fn units_change_and_round_where_sparks_do() {
    let size = |bytes| MetricKind::Size.in_spark_words(bytes);
    assert_eq!(
        [size(2047), size(2048), size(2304), size(5 << 30)],
        ["2047.0 B", "2.0 KiB", "2.3 KiB", "5.0 GiB"]
    );
    let time = |millis| MetricKind::Milliseconds.in_spark_words(millis);
    assert_eq!(
        [time(999), time(1250), time(60_000), time(5_400_000)],
        ["999 ms", "1.3 s", "1.0 m", "1.50 h"]
    );
    assert_eq!(MetricKind::Sum.in_spark_words(-1_234_567), "-1,234,567");
}
