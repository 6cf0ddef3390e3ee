//! The measurements that a task's end carries.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskMetrics {
    #[serde(rename = "Executor Deserialize Time", default)]
    pub deserialize_time: i64,
    #[serde(rename = "Executor Deserialize CPU Time", default)]
    pub deserialize_cpu_time: i64,
    #[serde(rename = "Executor Run Time", default)]
    pub run_time: i64,
    #[serde(rename = "Executor CPU Time", default)]
    pub cpu_time: i64,
    #[serde(rename = "Peak Execution Memory", default)]
    pub peak_execution_memory: i64,
    #[serde(rename = "Peak On Heap Execution Memory", default)]
    pub peak_on_heap_memory: i64,
    #[serde(rename = "Peak Off Heap Execution Memory", default)]
    pub peak_off_heap_memory: i64,
    #[serde(rename = "Result Size", default)]
    pub result_size: i64,
    #[serde(rename = "JVM GC Time", default)]
    pub gc_time: i64,
    #[serde(rename = "Result Serialization Time", default)]
    pub result_serialization_time: i64,
    #[serde(rename = "Memory Bytes Spilled", default)]
    pub memory_spilled: i64,
    #[serde(rename = "Disk Bytes Spilled", default)]
    pub disk_spilled: i64,
    #[serde(rename = "Shuffle Read Metrics", default)]
    pub shuffle_read: ShuffleRead,
    #[serde(rename = "Shuffle Write Metrics", default)]
    pub shuffle_write: ShuffleWrite,
    #[serde(rename = "Input Metrics", default)]
    pub input: Input,
    #[serde(rename = "Output Metrics", default)]
    pub output: Output,
    /// Superseded by block update events, so never read. Written empty, as Spark does.
    #[serde(rename = "Updated Blocks", default)]
    pub updated_blocks: UpdatedBlocks,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShuffleRead {
    #[serde(rename = "Remote Blocks Fetched", default)]
    pub remote_blocks: i64,
    #[serde(rename = "Local Blocks Fetched", default)]
    pub local_blocks: i64,
    #[serde(rename = "Fetch Wait Time", default)]
    pub fetch_wait_time: i64,
    #[serde(rename = "Remote Bytes Read", default)]
    pub remote_bytes: i64,
    #[serde(rename = "Remote Bytes Read To Disk", default)]
    pub remote_bytes_to_disk: i64,
    #[serde(rename = "Local Bytes Read", default)]
    pub local_bytes: i64,
    #[serde(rename = "Total Records Read", default)]
    pub records: i64,
    #[serde(rename = "Remote Requests Duration", default)]
    pub remote_requests_duration: i64,
    #[serde(rename = "Push Based Shuffle", default)]
    pub push: PushedShuffle,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PushedShuffle {
    #[serde(rename = "Corrupt Merged Block Chunks", default)]
    pub corrupt_chunks: i64,
    #[serde(rename = "Merged Fetch Fallback Count", default)]
    pub fetch_fallbacks: i64,
    #[serde(rename = "Merged Remote Blocks Fetched", default)]
    pub remote_blocks: i64,
    #[serde(rename = "Merged Local Blocks Fetched", default)]
    pub local_blocks: i64,
    #[serde(rename = "Merged Remote Chunks Fetched", default)]
    pub remote_chunks: i64,
    #[serde(rename = "Merged Local Chunks Fetched", default)]
    pub local_chunks: i64,
    #[serde(rename = "Merged Remote Bytes Read", default)]
    pub remote_bytes: i64,
    #[serde(rename = "Merged Local Bytes Read", default)]
    pub local_bytes: i64,
    #[serde(rename = "Merged Remote Requests Duration", default)]
    pub remote_requests_duration: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShuffleWrite {
    #[serde(rename = "Shuffle Bytes Written", default)]
    pub bytes: i64,
    #[serde(rename = "Shuffle Write Time", default)]
    pub time: i64,
    #[serde(rename = "Shuffle Records Written", default)]
    pub records: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    #[serde(rename = "Bytes Read", default)]
    pub bytes: i64,
    #[serde(rename = "Records Read", default)]
    pub records: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Output {
    #[serde(rename = "Bytes Written", default)]
    pub bytes: i64,
    #[serde(rename = "Records Written", default)]
    pub records: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UpdatedBlocks;

impl Serialize for UpdatedBlocks {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq([(); 0])
    }
}

impl<'de> Deserialize<'de> for UpdatedBlocks {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        serde::de::IgnoredAny::deserialize(input).map(|_| Self)
    }
}

macro_rules! executor_metrics {
    ($($field:ident = $key:literal,)*) => {
        /// The highest values that an executor reached.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct ExecutorMetrics {
            $(#[serde(rename = $key, default)] pub $field: i64,)*
        }

        impl ExecutorMetrics {
            /// In Spark's order.
            pub fn values(&self) -> [i64; 23] {
                [$(self.$field),*]
            }
        }
    };
}

executor_metrics! {
    heap = "JVMHeapMemory",
    off_heap = "JVMOffHeapMemory",
    on_heap_execution = "OnHeapExecutionMemory",
    off_heap_execution = "OffHeapExecutionMemory",
    on_heap_storage = "OnHeapStorageMemory",
    off_heap_storage = "OffHeapStorageMemory",
    on_heap_unified = "OnHeapUnifiedMemory",
    off_heap_unified = "OffHeapUnifiedMemory",
    direct_pool = "DirectPoolMemory",
    mapped_pool = "MappedPoolMemory",
    jvm_virtual = "ProcessTreeJVMVMemory",
    jvm_resident = "ProcessTreeJVMRSSMemory",
    python_virtual = "ProcessTreePythonVMemory",
    python_resident = "ProcessTreePythonRSSMemory",
    other_virtual = "ProcessTreeOtherVMemory",
    other_resident = "ProcessTreeOtherRSSMemory",
    minor_gc_count = "MinorGCCount",
    minor_gc_time = "MinorGCTime",
    major_gc_count = "MajorGCCount",
    major_gc_time = "MajorGCTime",
    total_gc_time = "TotalGCTime",
    concurrent_gc_count = "ConcurrentGCCount",
    concurrent_gc_time = "ConcurrentGCTime",
}
