//! The order in which Spark meets the stage attempts that it holds in memory.
//!
//! They are in a Java `ConcurrentHashMap` under (id, attempt) tuples. A job's end writes its skipped
//! stages in that map's order, and each write may evict those before it, so the order decides which of
//! them survive.

use model::trace::Trace;

use crate::Version;

pub struct HashOrder<'t> {
    trace: &'t Trace,
    /// Scala 2.13, which Spark uses from 4.0, also hashes a tuple's class name.
    hashes_class_name: bool,
    buckets: Vec<Vec<u32>>,
    len: usize,
}

impl<'t> HashOrder<'t> {
    pub fn new(trace: &'t Trace, version: Version) -> Self {
        Self { trace, hashes_class_name: version.at_least(4, 0, 0), buckets: vec![Vec::new(); 16], len: 0 }
    }

    pub fn insert(&mut self, attempt: u32) {
        let bucket = self.bucket(attempt);
        self.buckets[bucket].push(attempt);
        self.len += 1;
        if self.len >= self.buckets.len() / 4 * 3 {
            self.double();
        }
    }

    pub fn remove(&mut self, attempt: u32) {
        let bucket = self.bucket(attempt);
        self.buckets[bucket].retain(|&other| other != attempt);
        self.len -= 1;
    }

    /// Sorts attempts of the map into the order of its iterator.
    pub fn sort(&self, attempts: &mut [u32]) {
        attempts.sort_by_cached_key(|&attempt| {
            let bucket = self.bucket(attempt);
            (bucket, self.buckets[bucket].iter().position(|&other| other == attempt))
        });
    }

    /// Java splits each bucket in two. The longest tail that goes to one side keeps its order, and the
    /// entries before it are each put at the front.
    fn double(&mut self) {
        let size = self.buckets.len();
        for chain in std::mem::replace(&mut self.buckets, vec![Vec::new(); size * 2]) {
            let Some(&last) = chain.last() else { continue };
            let tail_bucket = self.bucket(last);
            let tail =
                chain.iter().rposition(|&other| self.bucket(other) != tail_bucket).map_or(0, |at| at + 1);
            for &attempt in chain[..tail].iter().rev().chain(&chain[tail..]) {
                let bucket = self.bucket(attempt);
                self.buckets[bucket].push(attempt);
            }
        }
    }

    fn bucket(&self, attempt: u32) -> usize {
        let attempt = self.trace.attempts[attempt as usize];
        let id = self.trace.stages[attempt.stage as usize].id;
        let hash = tuple_hash(id, attempt.number, self.hashes_class_name);
        (hash ^ (hash >> 16)) as usize & (self.buckets.len() - 1)
    }
}

/// Scala's MurmurHash3 of a pair of integers.
fn tuple_hash(first: u32, second: u32, hashes_class_name: bool) -> u32 {
    let mix = |hash: u32, word: u32| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    };
    let class_name =
        "Tuple2".bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let seed = if hashes_class_name { mix(0xcafe_babe, class_name) } else { 0xcafe_babe };
    let hash = mix(mix(seed, first), second) ^ 2;
    let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    hash ^ (hash >> 16)
}

#[cfg(test)]
mod tests {
    #[test]
    fn hashes_as_scala_does() {
        let hashes =
            |new| [(0, 0), (1, 0), (5, 1)].map(|(id, attempt)| super::tuple_hash(id, attempt, new) as i32);
        assert_eq!(hashes(false), [-1_107_367_767, 484_022_226, 308_463_366]);
        assert_eq!(hashes(true), [-737_015_216, -818_150_187, 1_190_526_719]);
    }
}
