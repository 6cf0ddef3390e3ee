use model::{Application, Job, Rdd, RddRef, Stage, StageKey, StageStatus, TextId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::picture::Picture;
use crate::{Dag, Links, Part, View};

/// An application of one job, which lists every stage.
struct Builder(Application);

impl Builder {
    fn new() -> Self {
        let texts = ["", "MapPartitionsRDD", "ShuffledRDD"].map(str::to_owned).into();
        Self(Application { texts, jobs: vec![Job::default()], ..Application::default() })
    }

    fn rdd(&mut self, name: u32, parents: &[u32]) -> u32 {
        let id = self.0.rdds.len() as u32;
        self.0.rdds.push(Rdd {
            id,
            name: TextId(name),
            parent_ids: Some(parents.to_vec()),
            ..Rdd::default()
        });
        id
    }

    /// A stage that has no end was skipped. Its last RDD comes last.
    fn stage(&mut self, rdds: &[u32], parents: &[u32], end: Option<i64>) -> u32 {
        let id = self.0.stages.len() as u32;
        self.0.stages.push(Stage {
            key: StageKey { id, attempt: 0 },
            status: if end.is_some() { StageStatus::Complete } else { StageStatus::Skipped },
            completed: end,
            rdds: rdds.iter().rev().map(|&rdd| RddRef(rdd)).collect(),
            parent_ids: parents.to_vec(),
            ..Stage::default()
        });
        self.0.jobs[0].stage_ids.push(id);
        id
    }

    fn dag(&self) -> Dag<'_> {
        Dag::of_job(&self.0, &self.0.jobs[0])
    }
}

struct AnyLinks;

impl Links for AnyLinks {
    fn stage(&self, key: StageKey) -> String {
        format!("/history/application_1700000000000_0001/stages/stage/?id={}&attempt=0", key.id)
    }

    fn view(&self, view: &View, card: &str) -> String {
        format!("/history/application_1700000000000_0001/jobs/job/?id=0&dag={view}#{card}")
    }
}

#[test]
fn the_critical_path_follows_the_parent_that_ended_last() {
    let mut app = Builder::new();
    let (slow, quick) = (app.stage(&[], &[], Some(9)), app.stage(&[], &[], Some(2)));
    app.stage(&[], &[slow, quick], Some(10));
    assert_eq!(
        app.dag().stages.iter().map(|vertex| vertex.critical).collect::<Vec<_>>(),
        [true, false, true]
    );
}

#[test]
fn a_shared_stage_is_shown_as_it_was_during_the_job() {
    let mut app = Builder::new();
    app.stage(&[], &[], Some(10));
    app.0.stages[0].job_ids = vec![0, 1];
    app.0.stages[0].submitted = Some(5);
    let key = StageKey { id: 0, attempt: 1 };
    app.0.stages.push(Stage { key, submitted: Some(30), completed: Some(40), ..app.0.stages[0].clone() });
    let mut during = |start, end| {
        (app.0.jobs[0].submitted, app.0.jobs[0].completed) = (Some(start), Some(end));
        let vertex = app.dag().stages.remove(0);
        (vertex.stage.key.attempt, vertex.part)
    };
    assert_eq!(during(5, 10), (0, Part::Own));
    assert_eq!(during(10, 30), (0, Part::Skipped(Some(StageKey::default()))));
    assert_eq!(during(20, 50), (1, Part::Own));
}

#[test]
fn an_rdd_that_is_both_shuffled_and_kept_has_one_edge_of_each_kind() {
    let mut app = Builder::new();
    let source = app.rdd(1, &[]);
    let reduced = app.rdd(2, &[source]);
    let union = app.rdd(1, &[source, reduced]);
    let map_stage = app.stage(&[source], &[], Some(1));
    app.stage(&[source, reduced, union], &[map_stage], Some(2));
    let text = app.dag().text(&View::default());
    assert!(text.contains("ShuffledRDD [1] ⇐ shuffle from stage 0\n"), "{text}");
    assert!(text.contains("MapPartitionsRDD [2] ← [0–1]\n"), "{text}");
}

#[test]
fn a_query_reads_from_the_stage_that_did_the_work() {
    let mut app = Builder::new();
    let source = app.rdd(1, &[]);
    let read = app.rdd(2, &[source]);
    app.stage(&[source], &[], Some(1));
    let skipped = app.stage(&[source], &[], None);
    app.stage(&[read], &[skipped], Some(2));
    app.0.stages[1].done_by = Some(StageKey::default());
    let dag = Dag::of_jobs(&app.0, String::new(), [0]);
    let edges: Vec<_> = dag.stages.iter().map(|vertex| (vertex.stage.key.id, &vertex.parents[..])).collect();
    assert_eq!(edges, [(0, &[][..]), (2, &[0][..])]);
    assert!(dag.endings()[0].to_string().ends_with("into ShuffledRDD [1] in stage 2."));
}

#[test]
fn thousands_of_stages_or_rdds_fold_and_say_how_many() {
    let mut app = Builder::new();
    let mut last = app.rdd(1, &[]);
    let mut stage = app.stage(&[last], &[], None);
    for _ in 0..5000 {
        last = app.rdd(2, &[last]);
        stage = app.stage(&[last], &[stage], None);
    }
    let mut rdds: Vec<_> = (0..10_000).map(|_| app.rdd(1, &[])).collect();
    rdds.push(app.rdd(2, &[last]));
    rdds.push(app.rdd(1, &rdds));
    app.stage(&rdds, &[stage], Some(1));

    let dag = app.dag();
    let text = dag.text(&View::default());
    assert!(text.contains("5,000 skipped stages: 0–4999") && text.contains("9,998 more RDDs"), "{text}");
    assert!(dag.graph(&View::unfolded(), Some(&AnyLinks)).inline_svg().len() < 1_000_000);
    assert_eq!(dag.graph(&View::whole(), None).dot().matches(" -> ").count(), 5001 + 10_001);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// A damaged log can hold cycles, repeats and ids that name nothing.
    #[test]
    fn any_lineage_is_drawn_with_each_stage_in_one_box(
        rdds in prop::collection::vec(prop::collection::vec(0..90_u32, 0..3), 80),
        stages in prop::collection::vec(
            (prop::collection::vec(0..80_u32, 0..8), prop::collection::vec(0..70_u32, 0..3), any::<Option<i64>>()),
            1..60,
        ),
        view in "all|[oc][0-9]|[sr][0-9]-[0-9]{2}",
    ) {
        let mut app = Builder::new();
        for parents in &rdds {
            app.rdd(1, parents);
        }
        for (rdds, parents, end) in &stages {
            app.stage(rdds, parents, *end);
        }
        let parsed = View::parse(&view).unwrap();
        prop_assert_eq!(View::parse(&parsed.to_string()), Some(parsed.clone()));
        for dag in [app.dag(), Dag::of_stage(&app.0, &app.0.stages[0]), Dag::of_jobs(&app.0, String::new(), [0])] {
            let mut boxed = Picture::new(&dag, &parsed).stages.boxes.concat();
            boxed.sort_unstable();
            prop_assert_eq!(boxed, (0..dag.stages.len()).collect::<Vec<_>>());
            prop_assert!(dag.graph(&parsed, Some(&AnyLinks)).inline_svg().contains("<rect"));
            prop_assert!(dag.text(&parsed).lines().count() > 1);
        }
    }
}
