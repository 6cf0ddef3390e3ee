//! Sets of partitions, kept as ranges so that a stage of a million tasks costs no more than one of ten.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Partitions {
    /// Each range's start and its end, exclusive. Ranges neither touch nor overlap.
    ranges: BTreeMap<u32, u32>,
}

impl Partitions {
    /// The partitions from 0 to `count`, exclusive.
    pub fn all(count: u32) -> Self {
        Self { ranges: (count > 0).then_some((0, count)).into_iter().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub fn count(&self) -> u32 {
        self.ranges.iter().map(|(start, end)| end - start).sum()
    }

    pub fn first(&self) -> Option<u32> {
        self.ranges.keys().next().copied()
    }

    pub fn pop_first(&mut self) -> Option<u32> {
        self.first().inspect(|&first| self.remove(first))
    }

    pub fn insert(&mut self, partition: u32) {
        let start = match self.ranges.range(..=partition).next_back() {
            Some((_, &end)) if partition < end => return,
            Some((&start, &end)) if partition == end => start,
            _ => partition,
        };
        let end = self.ranges.remove(&(partition + 1)).unwrap_or(partition + 1);
        self.ranges.insert(start, end);
    }

    pub fn remove(&mut self, partition: u32) {
        let before = self.ranges.range(..=partition).next_back();
        if let Some((&start, &end)) = before.filter(|&(_, &end)| partition < end) {
            self.ranges.remove(&start);
            let rest = [(start, partition), (partition + 1, end)];
            self.ranges.extend(rest.into_iter().filter(|(start, end)| start < end));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::Partitions;

    proptest! {
        #[test]
        fn acts_as_a_plain_set(size in 0..12u32, changes in prop::collection::vec((any::<bool>(), 0..14u32), 0..40)) {
            let (mut ranges, mut plain) = (Partitions::all(size), (0..size).collect::<BTreeSet<_>>());
            for (insert, partition) in changes {
                if insert {
                    ranges.insert(partition);
                    plain.insert(partition);
                } else {
                    ranges.remove(partition);
                    plain.remove(&partition);
                }
                prop_assert_eq!(ranges.count() as usize, plain.len());
            }
            prop_assert_eq!(std::iter::from_fn(|| ranges.pop_first()).collect::<Vec<_>>(), Vec::from_iter(plain));
        }
    }
}
