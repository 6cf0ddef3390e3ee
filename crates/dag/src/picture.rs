//! A DAG under a view: which stages have a box of their own, and which of those show their RDDs.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use model::StageStatus;

use crate::fold::{self, Folded};
use crate::lineage::Lineage;
use crate::stages::Dag;
use crate::view::{Request, View};

/// As a DAG opens.
const STAGES_AT_FIRST: usize = 40;
const OPEN_AT_FIRST: usize = 12;
/// A stage of up to this many RDDs shows them all. A larger one shows the last few.
const SMALL_STAGE: usize = 60;
const RDDS_OF_LARGE_STAGE: usize = 6;
/// On request. These keep a page near a megabyte.
const MOST_STAGES: usize = 400;
const MOST_RDDS: usize = 800;

pub struct Picture<'a> {
    pub stages: Folded,
    /// By place in the DAG, for each stage that is open.
    pub insides: Vec<Option<Inside<'a>>>,
}

pub struct Inside<'a> {
    pub lineage: Lineage<'a>,
    pub rdds: Folded,
}

impl<'a> Picture<'a> {
    pub fn new(dag: &Dag<'a>, view: &View) -> Self {
        let stages = fold_stages(dag, view);
        let alone = stages.boxes.iter().filter(|members| members.len() == 1).map(|members| members[0]);
        let mut candidates: Vec<_> = alone.collect();
        let is_own = |at: usize| dag.covers(at) && (dag.subject.is_some() || !dag.stages[at].is_skipped());
        let own = candidates.iter().filter(|&&at| is_own(at)).count();

        let last_own = candidates.iter().copied().rfind(|&at| is_own(at));

        // The room for RDDs goes first to the latest request, and then to the stages nearest the end.
        let asked = |at: usize| {
            let open = Request::Open(dag.stages[at].stage.key.id);
            view.requests.iter().rposition(|request| *request == open)
        };
        candidates.sort_by_key(|&at| Reverse((asked(at), is_own(at), at)));
        let mut room = if view.unbounded { usize::MAX } else { MOST_RDDS };
        let mut insides: Vec<_> = dag.stages.iter().map(|_| None).collect();
        for at in candidates {
            let stage = dag.stages[at].stage;
            let at_first = is_own(at)
                && (own <= OPEN_AT_FIRST || Some(at) == last_own || stage.status == StageStatus::Failed);
            let wanted = at_first || asked(at).is_some() || (view.has(&Request::All) && dag.covers(at));
            if wanted && room > 0 && !stage.rdds.is_empty() && !view.has(&Request::Close(stage.key.id)) {
                let parents: Vec<_> =
                    dag.stages[at].parents.iter().map(|&parent| dag.stages[parent].stage).collect();
                let lineage = Lineage::new(dag.app, stage, &parents);
                let rdds = fold_rdds(&lineage, view, room);
                room = room.saturating_sub(rdds.boxes.len());
                insides[at] = Some(Inside { lineage, rdds });
            }
        }
        Self { stages, insides }
    }
}

fn fold_stages(dag: &Dag, view: &View) -> Folded {
    let parents: Vec<_> = dag.stages.iter().map(|vertex| &vertex.parents[..]).collect();
    let mut shown = vec![false; parents.len()];
    let is_skipped = |at: usize| dag.stages[at].is_skipped() && dag.subject != Some(at);
    // A skipped stage is shown where a stage that ran reads from it. Those behind it fold.
    fold::show_from_end(&parents, &mut shown, STAGES_AT_FIRST, |at| !is_skipped(at));
    let in_trouble =
        |&at: &usize| matches!(dag.stages[at].stage.status, StageStatus::Failed | StageStatus::Active);
    let critical = (0..parents.len()).rev().filter(|&at| dag.stages[at].critical).take(OPEN_AT_FIRST);
    for at in (0..parents.len()).filter(in_trouble).take(OPEN_AT_FIRST).chain(critical).chain(dag.subject) {
        shown[at] = true;
    }
    let ranges = view.requests.iter().filter_map(|request| match request {
        Request::Stages(ids) => Some(ids.clone()),
        Request::Open(id) => Some(*id..=*id),
        Request::All => Some(0..=u32::MAX),
        _ => None,
    });
    let room = if view.unbounded { usize::MAX } else { MOST_STAGES };
    show_ranges(&mut shown, ranges, room, |at| dag.stages[at].stage.key.id);
    fold::group(&parents, &shown, is_skipped)
}

fn fold_rdds(lineage: &Lineage, view: &View, room: usize) -> Folded {
    let parents: Vec<_> = lineage.narrow.iter().map(Vec::as_slice).collect();
    let mut shown = vec![false; parents.len()];
    let at_first = if parents.len() <= SMALL_STAGE { SMALL_STAGE } else { RDDS_OF_LARGE_STAGE };
    fold::show_from_end(&parents, &mut shown, at_first, |_| true);
    let ranges = view.requests.iter().filter_map(|request| match request {
        Request::Rdds(ids) => Some(ids.clone()),
        Request::All => Some(0..=u32::MAX),
        _ => None,
    });
    show_ranges(&mut shown, ranges, room, |at| lineage.rdds[at].id);
    fold::group(&parents, &shown, |_| false)
}

/// Shows up to `room` more vertices, those of the latest range first.
fn show_ranges(
    shown: &mut [bool],
    ranges: impl DoubleEndedIterator<Item = RangeInclusive<u32>>,
    mut room: usize,
    id_of: impl Fn(usize) -> u32,
) {
    for ids in ranges.rev() {
        for (at, is_shown) in shown.iter_mut().enumerate().rev() {
            if room > 0 && !*is_shown && ids.contains(&id_of(at)) {
                *is_shown = true;
                room -= 1;
            }
        }
    }
}
