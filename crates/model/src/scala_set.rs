//! The order in which Spark walks a set of ids. It is the order of a query's jobs in the API, and decides
//! which task is named when two stages report the same greatest value, as the two passes of a sort do.

/// `ids` as a Scala 2.13 immutable `Set` gives them back.
pub fn in_set_order(ids: &[u32]) -> Vec<u32> {
    let mut seen = std::collections::HashSet::new();
    let mut ids: Vec<_> = ids.iter().copied().filter(|&id| seen.insert(id)).collect();
    // Up to four are held in the order of their arrival, and more in a trie of their hashes.
    if ids.len() > 4 {
        let mut ordered = Vec::with_capacity(ids.len());
        walk(&mut ids, 0, &mut ordered);
        return ordered;
    }
    ids
}

/// Each level uses five bits of the hash, and gives the ids that are alone in their slot before the rest.
/// No two ids share a hash, so this goes at most seven deep.
fn walk(ids: &mut [u32], shift: u32, ordered: &mut Vec<u32>) {
    let slot = |id: &u32| (hash(*id) >> shift) & 31;
    ids.sort_unstable_by_key(slot);
    ordered.extend(ids.chunk_by(|a, b| slot(a) == slot(b)).filter(|group| group.len() == 1).flatten());
    for group in ids.chunk_by_mut(|a, b| slot(a) == slot(b)).filter(|group| group.len() > 1) {
        walk(group, shift + 5, ordered);
    }
}

fn hash(id: u32) -> u32 {
    let mut hash = id.wrapping_add(!(id << 9));
    hash ^= hash >> 14;
    hash = hash.wrapping_add(hash << 4);
    hash ^ (hash >> 10)
}

#[test]
fn one_to_ten_come_back_as_scala_prints_them() {
    let ids: Vec<_> = (1..=10).collect();
    assert_eq!(in_set_order(&ids), [5, 10, 1, 6, 9, 2, 7, 3, 8, 4]);
    assert_eq!(in_set_order(&[3, 1, 3, 2]), [3, 1, 2]);
}
