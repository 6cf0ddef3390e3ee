//! Text from a log, made fit to show.

use std::borrow::Cow;

/// Spells out control characters, so that a log cannot move a terminal's cursor or fake a line.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
