//! RDDs and scopes, each stored once however many stages list it.

use events::RddInfo;
use model::{Determinism, Rdd, RddRef, Scope, ScopeRef, Stage, StageKey, StageStatus, TextId};
use rustc_hash::FxHashMap;

use crate::texts::Texts;

#[derive(Clone, Default)]
pub struct Graphs {
    pub rdds: Vec<Rdd>,
    pub scopes: Vec<Scope>,
    /// The forms in which each RDD id has been seen.
    forms: FxHashMap<u32, Vec<RddRef>>,
    scope_by_json: FxHashMap<Box<str>, Option<ScopeRef>>,
    scope_by_parts: FxHashMap<(TextId, TextId, Option<ScopeRef>), ScopeRef>,
}

impl Graphs {
    pub fn rdd(&mut self, info: &RddInfo<'_>, texts: &mut Texts) -> RddRef {
        let rdd = Rdd {
            id: info.id,
            name: texts.id(&info.name),
            call_site: texts.id(&info.call_site),
            scope: info.scope.as_ref().and_then(|json| self.scope(json, texts)),
            parent_ids: info.parent_ids.clone(),
            partitions: info.partitions,
            cached: info.storage_level.stores(),
            barrier: info.barrier,
            determinism: match info.determinism.as_deref() {
                Some("UNORDERED") => Determinism::Unordered,
                Some("INDETERMINATE") => Determinism::Indeterminate,
                _ => Determinism::Determinate,
            },
        };
        let forms = self.forms.entry(rdd.id).or_default();
        // An RDD that is renamed for every job has many forms, of which only the latest come again.
        if let Some(&known) = forms.iter().rev().take(4).find(|form| self.rdds[form.0 as usize] == rdd) {
            return known;
        }
        let new = RddRef(self.rdds.len() as u32);
        forms.push(new);
        self.rdds.push(rdd);
        new
    }

    fn scope(&mut self, json: &str, texts: &mut Texts) -> Option<ScopeRef> {
        if let Some(&known) = self.scope_by_json.get(json) {
            return known;
        }
        let innermost = serde_json::from_str::<events::Scope>(json).ok();
        let chain: Vec<_> =
            std::iter::successors(innermost.as_ref(), |scope| scope.parent.as_deref()).collect();
        let found = chain.into_iter().rev().fold(None, |parent, scope| {
            let (id, name) = (texts.id(&scope.id), texts.id(&scope.name));
            Some(*self.scope_by_parts.entry((id, name, parent)).or_insert_with(|| {
                self.scopes.push(Scope { id, name, parent });
                ScopeRef(self.scopes.len() as u32 - 1)
            }))
        });
        self.scope_by_json.insert(json.into(), found);
        found
    }
}

/// Links each stage that never ran to the one that wrote its shuffle output.
///
/// The log names no shuffle. But a shuffle stage is known by its last RDD and, since one RDD can be
/// shuffled in two ways, by the RDD that reads it.
pub fn link_skipped(stages: &mut [Stage], rdds: &[Rdd]) {
    let rdds_of = |stage: &Stage| stage.rdds.iter().map(|rdd| &rdds[rdd.0 as usize]).collect::<Vec<_>>();
    let last_rdd: FxHashMap<u32, u32> = stages
        .iter()
        .filter_map(|stage| Some((stage.key.id, rdds_of(stage).iter().map(|rdd| rdd.id).max()?)))
        .collect();

    let mut reader: FxHashMap<u32, u32> = FxHashMap::default();
    for stage in stages.iter().filter(|stage| !stage.parent_ids.is_empty()) {
        let own = rdds_of(stage);
        let mut readers: Vec<_> = own
            .iter()
            .flat_map(|rdd| rdd.parent_ids.iter().flatten().map(|&parent| (parent, rdd.id)))
            .collect();
        readers.sort_unstable();
        for parent in &stage.parent_ids {
            let Some(&last) = last_rdd.get(parent) else { continue };
            let from = readers.partition_point(|&(read, _)| read < last);
            if let Some(&(_, rdd)) = readers.get(from).filter(|(read, _)| *read == last) {
                reader.insert(*parent, rdd);
            }
        }
    }

    // Every writer is filed twice: under its reader, and under no reader.
    let mut writers: FxHashMap<_, Vec<(bool, StageKey)>> = FxHashMap::default();
    for stage in stages.iter().filter(|stage| stage.status.was_submitted()) {
        let gave_result = stage.work().counts.completed > 0 && !stage.work().writes_shuffle;
        if let (Some(&last), false) = (last_rdd.get(&stage.key.id), gave_result) {
            for reader in [None].into_iter().chain(reader.get(&stage.key.id).map(|&rdd| Some(rdd))) {
                writers
                    .entry((last, reader))
                    .or_default()
                    .push((stage.status != StageStatus::Failed, stage.key));
            }
        }
    }
    for stage in stages.iter_mut().filter(|stage| stage.status == StageStatus::Skipped) {
        let Some(&last) = last_rdd.get(&stage.key.id) else { continue };
        let exact = writers.get(&(last, reader.get(&stage.key.id).copied()));
        let Some(known) = exact.or(writers.get(&(last, None))) else { continue };
        // The latest that came before it, or is its own later attempt; if it can be, one that did not fail.
        let earlier = &known[..known.partition_point(|(_, key)| key.id <= stage.key.id)];
        let best = earlier.iter().rev().take(16).find(|(sound, _)| *sound).or(earlier.last());
        stage.done_by = best.map(|&(_, key)| key);
    }
}
