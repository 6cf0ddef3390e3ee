//! Numbers and lists as sentences give them.

/// `7380` as `7,380`.
pub fn number(value: impl Into<u64>) -> String {
    let digits = value.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 job`, `2 jobs`.
pub fn count(value: impl Into<u64>, noun: &str) -> String {
    let value = value.into();
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// Ascending ids as `0-69, 72`, cut short after `most` runs.
pub fn ranges(ids: &[u32], most: usize) -> String {
    let mut runs = ids.chunk_by(|id, next| id + 1 == *next);
    let shown = runs.by_ref().take(most).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let shown = shown.collect::<Vec<_>>().join(", ");
    match runs.map(<[u32]>::len).sum::<usize>() {
        0 => shown,
        rest => format!("{shown} and {} more", number(rest as u64)),
    }
}

/// `a, b and c`.
pub(crate) fn list(items: &[String]) -> String {
    match items {
        [before @ .., last] if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_of_ids_are_cut_short() {
        assert_eq!(ranges(&[0, 1, 2, 5, 7, 8], 3), "0-2, 5, 7-8");
        assert_eq!(ranges(&[0, 1, 2, 5, 7, 8], 1), "0-2 and 3 more");
        assert_eq!(count(1_234_567_u32, "job"), "1,234,567 jobs");
    }
}
