//! Each distinct string, once.

use events::Properties;
use model::{Pairs, TextId};
use rustc_hash::FxHashMap;

use crate::redact::REDACTED;

#[derive(Clone)]
pub struct Texts {
    ids: FxHashMap<Box<str>, TextId>,
    secret: Vec<TextId>,
}

impl Default for Texts {
    fn default() -> Self {
        Self { ids: FxHashMap::from_iter([(Box::from(""), TextId::default())]), secret: Vec::new() }
    }
}

impl Texts {
    #[inline]
    pub fn id(&mut self, text: &str) -> TextId {
        if let Some(&id) = self.ids.get(text) {
            return id;
        }
        let id = TextId(self.ids.len() as u32);
        self.ids.insert(text.into(), id);
        id
    }

    /// Has a text stored as redacted wherever it stands.
    pub fn hide(&mut self, text: &str) {
        let id = self.id(text);
        self.secret.push(id);
    }

    pub fn finish(self) -> Vec<String> {
        let mut texts = vec![String::new(); self.ids.len()];
        for (text, id) in self.ids {
            texts[id.0 as usize] = text.into();
        }
        for id in self.secret {
            texts[id.0 as usize] = REDACTED.to_owned();
        }
        texts
    }
}

/// Owned and in order of key. Of two values for a key the last counts, as in Java.
pub fn sorted(properties: &Properties<'_>) -> Pairs {
    let mut pairs: Pairs =
        properties.iter().rev().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    pairs.dedup_by(|a, b| a.0 == b.0);
    pairs
}

/// Adds one to a text's count, in a list that is in order of id. A new text mostly has the highest.
pub fn tally(counts: &mut Vec<(TextId, i64)>, text: TextId) {
    match counts.binary_search_by_key(&text, |&(known, _)| known) {
        Ok(at) => counts[at].1 += 1,
        Err(at) => counts.insert(at, (text, 1)),
    }
}
