//! Executors, and the other processes of an application.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Pairs, Peaks, TaskCounts};

/// An executor, or the driver under the id `driver`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Executor {
    pub id: String,
    pub host: Option<String>,
    /// Of its block manager.
    pub host_port: Option<String>,
    pub added: i64,
    pub removed: Option<i64>,
    pub removal_reason: Option<String>,
    pub cores: i64,
    pub max_tasks: i64,
    pub resource_profile_id: i32,
    /// Each resource's name and addresses.
    pub resources: Vec<(String, Vec<String>)>,
    /// Names and addresses, as the log has them: they need not be http.
    pub logs: Pairs,
    pub attributes: Pairs,
    pub started_tasks: i64,
    pub counts: TaskCounts,
    pub task_time: i64,
    pub gc_time: i64,
    pub input_bytes: i64,
    pub shuffle_read_bytes: i64,
    pub shuffle_write_bytes: i64,
    /// Memory for storing blocks, and what is stored.
    pub max_memory: i64,
    pub max_by_heap: Option<HeapSplit>,
    pub rdd_blocks: i64,
    pub memory_used: i64,
    pub used_by_heap: HeapSplit,
    pub disk_used: i64,
    pub excluded: bool,
    pub excluded_in_stages: BTreeSet<u32>,
    pub peaks: Option<Box<Peaks>>,
}

impl Executor {
    pub const DRIVER: &str = "driver";

    /// Its logs' names and addresses under `spark.history.custom.executor.log.url`. As in Spark, they
    /// are the log's own if the template needs an attribute that the executor lacks.
    pub fn logs_under(&self, template: Option<&str>) -> Pairs {
        const FILE_NAME: &str = "{{FILE_NAME}}";
        let custom = |template: &str| {
            let mut address = template.to_owned();
            let mut files = None;
            for (name, value) in &self.attributes {
                match name.as_str() {
                    "LOG_FILES" => files = Some(value),
                    _ => address = address.replace(&format!("{{{{{name}}}}}"), value),
                }
            }
            if address.replace(FILE_NAME, "").contains("{{") {
                return None;
            }
            if !address.contains(FILE_NAME) {
                return Some(vec![("log".to_owned(), address)]);
            }
            Some(files?.split(',').map(|file| (file.to_owned(), address.replace(FILE_NAME, file))).collect())
        };
        template.and_then(custom).unwrap_or_else(|| self.logs.clone())
    }

    /// Its host, with the port if that is known.
    pub fn address(&self) -> Option<&str> {
        self.host_port.as_deref().or(self.host.as_deref())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HeapSplit {
    pub on_heap: i64,
    pub off_heap: i64,
}

/// A process that runs no tasks, such as YARN's application master.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: String,
    pub host_port: String,
    pub cores: i64,
    pub added: i64,
    pub logs: Pairs,
}
