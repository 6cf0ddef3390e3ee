//! Figures and long text, worded for people. Pages, drawings and commands all use these.

use std::borrow::Cow;
use std::fmt::Display;

/// `1,234,567`.
pub fn count(number: impl Display) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    let mut end = text.len();
    while end > first_digit + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// `1 task`, `2,000 tasks`.
pub fn counted(number: impl Display, noun: &str) -> String {
    let number = count(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `812 B`, `1.5 KiB`, `120 GiB`.
pub fn bytes(bytes: i64) -> String {
    let mut size = bytes as f64;
    let mut units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].as_slice();
    while size.abs() >= 1023.5 {
        (size, units) = (size / 1024.0, &units[1..]);
    }
    let decimals = usize::from(units[0] != "B" && size.abs() < 99.95);
    format!("{size:.decimals$} {}", units[0])
}

/// `87 ms`, `4.2 s`, `3 min 20 s`, `26 h 5 min`.
pub fn duration(milliseconds: i64) -> String {
    let seconds = milliseconds.saturating_add(500) / 1000;
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..59_950 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ if seconds < 3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", count(seconds / 3600), seconds / 60 % 60),
    }
}

/// The first `most` characters, and an ellipsis if there were more.
pub fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// `0–4, 7, 9–12`, from ids in ascending order. Of many ranges, only the first few and the last.
pub fn id_ranges(ids: impl IntoIterator<Item = i64>) -> String {
    let mut ranges: Vec<(i64, i64)> = Vec::new();
    for id in ids {
        match ranges.last_mut() {
            Some((_, last)) if id <= last.saturating_add(1) => *last = id,
            _ => ranges.push((id, id)),
        }
    }
    let word = |&(first, last): &(i64, i64)| {
        if first == last { first.to_string() } else { format!("{first}–{last}") }
    };
    let mut words: Vec<_> = ranges.iter().take(12).map(word).collect();
    if ranges.len() > words.len() {
        words.truncate(10);
        words.push("…".to_owned());
        words.extend(ranges.last().map(word));
    }
    words.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        assert_eq!(
            [1023, 1536, 102_380, 1_048_500, i64::MIN].map(bytes),
            ["1023 B", "1.5 KiB", "100 KiB", "1.0 MiB", "-8.0 EiB"]
        );
        assert_eq!(
            [999, 1000, 59_960, 3_599_700].map(duration),
            ["999 ms", "1.0 s", "1 min 0 s", "1 h 0 min"]
        );
        assert_eq!([-123, 1000, -1_234_567].map(count), ["-123", "1,000", "-1,234,567"]);
    }

    #[test]
    fn ids_are_listed_as_ranges() {
        assert_eq!(id_ranges([0, 1, 1, 2, 7, 9, 10]), "0–2, 7, 9–10");
        assert!(id_ranges((0..100).map(|id| 2 * id)).ends_with("16, 18, …, 198"));
    }
}
