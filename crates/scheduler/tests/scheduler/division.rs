use std::collections::BTreeSet;

use proptest::prelude::*;
use scheduler::{Dependency, Lineage, Rdd, RddId, divide};

use crate::support::{seeded, shipped};

fn add(lineage: &mut Lineage, dependencies: Vec<Dependency>) -> RddId {
    lineage.add(Rdd { dependencies, ..Rdd::default() })
}

#[test]
fn the_textbook_case_has_three_stages() {
    let lineage = shipped("figure.toml").lineage;
    let stages = divide(&lineage, lineage.count() - 1);
    let letters = |rdds: &[RddId]| {
        let names = rdds.iter().map(|&rdd| &*lineage[rdd].name).filter(|name| name.len() == 1);
        names.collect::<BTreeSet<_>>().into_iter().collect::<String>()
    };
    let found: Vec<_> =
        stages.iter().map(|stage| (stage.id, letters(&stage.rdds), &stage.parents[..])).collect();
    assert_eq!(found, [(0, "A".into(), &[][..]), (1, "CDEF".into(), &[]), (2, "BG".into(), &[0, 1])]);
}

/// Recursion would overflow this thread's stack, and quadratic time would take hours.
#[test]
fn a_lineage_a_million_deep_divides() {
    for shuffle_every in [u32::MAX, 4] {
        let mut lineage = Lineage::default();
        let mut last = add(&mut lineage, Vec::new());
        for depth in 1..1_000_000 {
            let edge =
                if depth % shuffle_every == 0 { lineage.shuffle(last) } else { Dependency::Narrow(last) };
            last = add(&mut lineage, vec![edge]);
        }
        let stages = divide(&lineage, last);
        assert_eq!(stages.len() as u32, 1_000_000u32.div_ceil(shuffle_every));
        assert_eq!(stages.iter().map(|stage| stage.rdds.len()).sum::<usize>(), 1_000_000);
    }
}

#[test]
fn a_ladder_of_diamonds_is_walked_once() {
    let mut lineage = Lineage::default();
    let mut last = add(&mut lineage, Vec::new());
    for _ in 0..200 {
        let sides = [(); 2].map(|()| Dependency::Narrow(add(&mut lineage, vec![Dependency::Narrow(last)])));
        last = add(&mut lineage, sides.to_vec());
    }
    assert_eq!(divide(&lineage, last)[0].rdds.len(), 601);
}

proptest! {
    #![proptest_config(seeded(300))]

    /// A stage is exactly the narrow ancestors of its last RDD, so it holds no shuffle edge: each one that
    /// enters it comes from a parent stage.
    #[test]
    fn no_stage_holds_a_shuffle_edge(
        edges in prop::collection::vec(prop::collection::vec(any::<(prop::sample::Index, bool)>(), 0..4), 1..30),
    ) {
        let mut lineage = Lineage::default();
        let mut last = add(&mut lineage, Vec::new());
        for parents in edges {
            let edge = |(parent, shuffled): (prop::sample::Index, bool)| {
                let parent = parent.index(last as usize + 1) as RddId;
                if shuffled { lineage.shuffle(parent) } else { Dependency::Narrow(parent) }
            };
            let dependencies = parents.into_iter().map(edge).collect();
            last = add(&mut lineage, dependencies);
        }
        let stages = divide(&lineage, last);
        for (position, stage) in stages.iter().enumerate() {
            let (mut narrow, mut shuffled) = (BTreeSet::from([stage.last()]), BTreeSet::new());
            for rdd in (0..=last).rev() {
                for dependency in lineage[rdd].dependencies.iter().filter(|_| stage.rdds.contains(&rdd)) {
                    match *dependency {
                        Dependency::Narrow(parent) => narrow.insert(parent),
                        Dependency::Shuffle(shuffle) => shuffled.insert((Some(shuffle.id), shuffle.parent)),
                    };
                }
            }
            let parents = stage.parents.iter().map(|&id| &stages[id as usize]);
            prop_assert_eq!(parents.map(|it| (it.shuffle, it.last())).collect::<BTreeSet<_>>(), shuffled);
            prop_assert_eq!(stage.rdds.len(), narrow.len());
            prop_assert_eq!(stage.rdds.iter().copied().collect::<BTreeSet<_>>(), narrow);
            prop_assert!(stage.id as usize == position && stage.parents.iter().all(|&parent| parent < stage.id));
            prop_assert_eq!(stage.shuffle.is_none(), position == stages.len() - 1);
        }
    }
}
