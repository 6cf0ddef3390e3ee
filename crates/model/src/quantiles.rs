//! Quantiles as Spark picks them: an actual value, never one between two.

/// The value at each fraction of the way through `values`, which are reordered. Zeros if it is empty.
pub fn quantiles(values: &mut [i64], fractions: &[f64]) -> Vec<i64> {
    let Some(last) = values.len().checked_sub(1) else { return vec![0; fractions.len()] };
    let rank = |fraction: f64| ((fraction * (last + 1) as f64) as usize).min(last);
    let mut ranks: Vec<usize> = fractions.iter().map(|&fraction| rank(fraction)).collect();
    ranks.sort_unstable();
    ranks.dedup();
    // Each selection splits the values, so the later ones have less to look through.
    let mut pending = vec![(0..values.len(), &ranks[..])];
    while let Some((range, ranks)) = pending.pop() {
        let (below, rest) = ranks.split_at(ranks.len() / 2);
        if let Some((&middle, above)) = rest.split_first() {
            values[range.clone()].select_nth_unstable(middle - range.start);
            pending.extend([(range.start..middle, below), (middle + 1..range.end, above)]);
        }
    }
    fractions.iter().map(|&fraction| values[rank(fraction)]).collect()
}
