//! A set of task indexes, at about a bit each.

use rustc_hash::FxHashMap;

/// Words in a map, not a vector, so that one absurd index costs nothing.
#[derive(Clone, Default)]
pub struct IndexSet(FxHashMap<(u32, i32), u64>);

impl IndexSet {
    /// Whether it was new.
    #[inline]
    pub fn insert(&mut self, stage_id: u32, index: i32) -> bool {
        let word = self.0.entry((stage_id, index >> 6)).or_default();
        let before = *word;
        *word |= 1 << (index & 63);
        *word != before
    }

    #[inline]
    pub fn contains(&self, stage_id: u32, index: i32) -> bool {
        self.0.get(&(stage_id, index >> 6)).is_some_and(|word| word & (1 << (index & 63)) != 0)
    }
}
