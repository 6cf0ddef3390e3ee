//! Lists as sentences give them.

/// Ascending ids as `0–69, 72`.
pub fn ranges(ids: &[u32]) -> String {
    model::format::id_ranges(ids.iter().map(|&id| id.into()))
}

/// `a, b and c`.
pub(crate) fn list(items: &[String]) -> String {
    match items {
        [before @ .., last] if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        _ => items.concat(),
    }
}
