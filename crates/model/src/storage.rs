//! Cached RDDs, as they stood at the end of the log.

use serde::{Deserialize, Serialize};

use crate::HeapSplit;

/// It has blocks only if the application logged block updates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CachedRdd {
    pub id: u32,
    pub name: String,
    pub partitions: u32,
    /// In Spark's words, such as `Memory Deserialized 1x Replicated`.
    pub level: String,
    pub memory_used: i64,
    pub disk_used: i64,
    pub blocks: Vec<CachedBlock>,
    pub shares: Vec<CachedShare>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CachedBlock {
    pub name: String,
    /// Where it really is, and in how many copies.
    pub level: String,
    pub memory_used: i64,
    pub disk_used: i64,
    pub executors: Vec<String>,
}

/// How much of an RDD one executor holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CachedShare {
    pub executor: String,
    pub address: String,
    pub memory_used: i64,
    pub disk_used: i64,
    pub used_by_heap: HeapSplit,
    /// What the executor had left after its latest update of any RDD's block.
    pub memory_left: i64,
    pub left_by_heap: Option<HeapSplit>,
}
