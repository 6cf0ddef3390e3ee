//! Collects anomalies, in bounded space however broken the log is.

use model::{Anomaly, AnomalyKind};
use rustc_hash::FxHashMap;

/// Entries kept of each kind. The last one counts all that follow it.
const LISTED: usize = 100;

#[derive(Clone, Default)]
pub struct Anomalies {
    /// Where the fold is.
    file: String,
    pub line: u64,
    pub jobs_started: u32,
    found: Vec<Anomaly>,
    by_kind: FxHashMap<AnomalyKind, Vec<usize>>,
}

impl Anomalies {
    /// Starts on a file. It is named as it will be once complete, so that a followed log ends equal to a fresh one.
    pub fn enter(&mut self, file: &str) {
        file.trim_end_matches(".inprogress").clone_into(&mut self.file);
        self.line = 0;
    }

    /// One entry for each case.
    pub fn add(&mut self, kind: AnomalyKind, detail: impl Into<String>) {
        let listed = self.by_kind.entry(kind).or_default();
        if listed.len() == LISTED {
            self.found[listed[LISTED - 1]].count += 1;
            return;
        }
        listed.push(self.found.len());
        let (file, line, jobs_before) = (self.file.clone(), self.line, self.jobs_started);
        self.found.push(Anomaly { kind, file, line, detail: detail.into(), count: 1, jobs_before });
    }

    /// One entry for all cases with the same detail.
    pub fn count(&mut self, kind: AnomalyKind, detail: &str) {
        let mut listed = self.by_kind.get(&kind).into_iter().flatten();
        match listed.find(|&&at| self.found[at].detail == detail) {
            Some(&at) => self.found[at].count += 1,
            None => self.add(kind, detail),
        }
    }

    pub fn finish(self) -> Vec<Anomaly> {
        self.found
    }
}
