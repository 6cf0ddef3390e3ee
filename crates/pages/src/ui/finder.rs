//! Searching the text of many rows.

use regex::{Regex, RegexBuilder};
use web::{Error, Result};

/// Finds a phrase in any case. Rows share most of their strings, so it remembers them by address.
pub struct Finder<'a> {
    phrase: Regex,
    seen: Vec<Option<(&'a str, bool)>>,
}

impl<'a> Finder<'a> {
    pub fn new(phrase: &str) -> Result<Self> {
        let phrase = RegexBuilder::new(&regex::escape(phrase)).case_insensitive(true).build();
        Ok(Self {
            phrase: phrase.map_err(|_| Error::bad_request("The search is too long."))?,
            seen: vec![None; 1021],
        })
    }

    pub fn is_in(&mut self, text: &'a str) -> bool {
        let slots = self.seen.len();
        match &mut self.seen[text.as_ptr().addr() % slots] {
            Some((seen, found)) if std::ptr::eq(*seen, text) => *found,
            slot => slot.insert((text, self.phrase.is_match(text))).1,
        }
    }
}
