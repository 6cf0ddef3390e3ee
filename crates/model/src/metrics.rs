//! What Spark measures of a task, and of an executor's memory.

use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Serialize};

macro_rules! metrics {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Times are in milliseconds, but for the three that say otherwise.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Metric {
            $($(#[$doc])* $name,)*
        }

        impl Metric {
            pub const COUNT: usize = [$(Self::$name),*].len();
            pub const ALL: [Self; Self::COUNT] = [$(Self::$name),*];
        }
    };
}

metrics! {
    DeserializeTime,
    /// Nanoseconds.
    DeserializeCpuTime,
    RunTime,
    /// Nanoseconds.
    CpuTime,
    ResultSize,
    GcTime,
    ResultSerializationTime,
    MemorySpilled,
    DiskSpilled,
    PeakExecutionMemory,
    InputBytes,
    InputRecords,
    OutputBytes,
    OutputRecords,
    ShuffleRemoteBlocks,
    ShuffleLocalBlocks,
    ShuffleFetchWaitTime,
    ShuffleRemoteBytes,
    ShuffleRemoteBytesToDisk,
    ShuffleLocalBytes,
    ShuffleReadRecords,
    ShuffleRemoteRequestsDuration,
    MergedCorruptChunks,
    MergedFetchFallbacks,
    MergedRemoteBlocks,
    MergedLocalBlocks,
    MergedRemoteChunks,
    MergedLocalChunks,
    MergedRemoteBytes,
    MergedLocalBytes,
    MergedRemoteRequestsDuration,
    ShuffleWriteBytes,
    /// Nanoseconds.
    ShuffleWriteTime,
    ShuffleWriteRecords,
}

/// A value for each [`Metric`]: `metrics[Metric::GcTime]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
// In two halves, because serde and `Default` stop at arrays of 32.
pub struct Metrics([[i64; Metric::COUNT / 2]; 2]);

impl Metrics {
    pub fn values(&self) -> &[i64] {
        self.0.as_flattened()
    }

    pub fn values_mut(&mut self) -> &mut [i64] {
        self.0.as_flattened_mut()
    }

    pub fn shuffle_read_bytes(&self) -> i64 {
        self[Metric::ShuffleLocalBytes].wrapping_add(self[Metric::ShuffleRemoteBytes])
    }
}

impl Index<Metric> for Metrics {
    type Output = i64;

    #[inline]
    fn index(&self, metric: Metric) -> &i64 {
        &self.0.as_flattened()[metric as usize]
    }
}

impl IndexMut<Metric> for Metrics {
    #[inline]
    fn index_mut(&mut self, metric: Metric) -> &mut i64 {
        &mut self.0.as_flattened_mut()[metric as usize]
    }
}

impl AddAssign<&Metrics> for Metrics {
    /// Wraps around as Java does, so that no log can cause an overflow.
    #[inline]
    fn add_assign(&mut self, other: &Metrics) {
        for (sum, value) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *sum = sum.wrapping_add(*value);
        }
    }
}

/// The highest value seen of each of [`PEAK_NAMES`].
pub type Peaks = [i64; PEAK_NAMES.len()];

pub const PEAK_NAMES: [&str; 23] = [
    "JVMHeapMemory",
    "JVMOffHeapMemory",
    "OnHeapExecutionMemory",
    "OffHeapExecutionMemory",
    "OnHeapStorageMemory",
    "OffHeapStorageMemory",
    "OnHeapUnifiedMemory",
    "OffHeapUnifiedMemory",
    "DirectPoolMemory",
    "MappedPoolMemory",
    "ProcessTreeJVMVMemory",
    "ProcessTreeJVMRSSMemory",
    "ProcessTreePythonVMemory",
    "ProcessTreePythonRSSMemory",
    "ProcessTreeOtherVMemory",
    "ProcessTreeOtherRSSMemory",
    "MinorGCCount",
    "MinorGCTime",
    "MajorGCCount",
    "MajorGCTime",
    "TotalGCTime",
    "ConcurrentGCCount",
    "ConcurrentGCTime",
];
