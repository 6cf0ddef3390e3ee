//! Executors and other processes.

use std::collections::BTreeMap;

use events::{ApplicationStart, BlockManagerAdded, ExecutorAdded, ExecutorRemoved, ProcessAdded};
use model::{Executor, HeapSplit, Metric, Process, TextId};
use rustc_hash::FxHashMap;

use crate::environment::Settings;
use crate::tasks::{Ending, raise};
use crate::texts::{Texts, sorted};

#[derive(Clone, Default)]
pub struct Executors {
    by_id: FxHashMap<TextId, Executor>,
    processes: BTreeMap<String, Process>,
}

impl Executors {
    /// Spark stops counting for an executor once it is removed.
    #[inline]
    pub fn live(&mut self, id: TextId) -> Option<&mut Executor> {
        self.by_id.get_mut(&id).filter(|executor| executor.removed.is_none())
    }

    pub fn live_or_dead(&mut self, id: TextId) -> Option<&mut Executor> {
        self.by_id.get_mut(&id)
    }

    /// The live executors that an exclusion names. A host's exclusion spares the driver.
    pub fn named(
        &mut self,
        executor: Option<&str>,
        host: Option<&str>,
    ) -> impl Iterator<Item = (TextId, &mut Executor)> {
        let is_named = move |one: &Executor| {
            let own_host =
                one.host.as_deref().or(one.host_port.as_deref().and_then(|at| Some(at.rsplit_once(':')?.0)));
            Some(&*one.id) == executor || (host.is_some() && own_host == host && one.id != Executor::DRIVER)
        };
        self.by_id
            .iter_mut()
            .filter(move |(_, one)| one.removed.is_none() && is_named(one))
            .map(|(id, one)| (*id, one))
    }

    fn register(&mut self, id: &str, time: i64, texts: &mut Texts) -> &mut Executor {
        let new = || Executor { id: id.to_owned(), added: time, ..Executor::default() };
        let executor = self.by_id.entry(texts.id(id)).or_insert_with(new);
        if executor.removed.is_some() {
            *executor = new();
        }
        executor
    }

    pub fn add(&mut self, added: &ExecutorAdded<'_>, settings: &Settings, texts: &mut Texts) {
        let (executor, info) = (self.register(&added.executor_id, added.time, texts), &added.info);
        executor.host = Some(info.host.to_string());
        executor.cores = info.cores;
        executor.max_tasks = settings.task_slots(info.cores, info.resource_profile_id);
        executor.resource_profile_id = info.resource_profile_id;
        executor.logs = sorted(&info.log_urls);
        executor.attributes = sorted(&info.attributes);
        let resources = info.resources.iter().map(|(_, resource)| {
            (resource.name.to_string(), resource.addresses.iter().map(ToString::to_string).collect())
        });
        executor.resources = resources.collect();
    }

    pub fn add_block_manager(&mut self, added: &BlockManagerAdded<'_>, texts: &mut Texts) {
        let executor = self.register(&added.id.executor_id, added.time.unwrap_or(-1), texts);
        executor.host_port = Some(format!("{}:{}", added.id.host, added.id.port));
        executor.max_memory = added.max_memory;
        if let Some(on_heap) = added.max_on_heap {
            executor.max_by_heap = Some(HeapSplit { on_heap, off_heap: added.max_off_heap.unwrap_or(0) });
            executor.used_by_heap = HeapSplit::default();
        }
    }

    /// Whether it was live.
    pub fn remove(&mut self, removed: &ExecutorRemoved<'_>, texts: &mut Texts) -> bool {
        let Some(executor) = self.live(texts.id(&removed.executor_id)) else { return false };
        executor.removed = Some(removed.time);
        executor.removal_reason = Some(removed.reason.to_string());
        true
    }

    pub fn application_started(&mut self, start: &ApplicationStart<'_>, texts: &mut Texts) {
        if let (Some(logs), Some(driver)) = (&start.driver_logs, self.live(texts.id(Executor::DRIVER))) {
            driver.logs = sorted(logs);
            driver.attributes = start.driver_attributes.as_ref().map(sorted).unwrap_or_default();
        }
    }

    #[inline]
    pub fn task_started(&mut self, id: TextId) {
        if let Some(executor) = self.live(id) {
            executor.counts.active += 1;
            executor.started_tasks += 1;
        }
    }

    #[inline]
    pub fn task_ended(&mut self, ending: &Ending) {
        let Some(executor) = self.live(ending.task.executor) else { return };
        ending.count_in(&mut executor.counts);
        raise(&mut executor.peaks, &ending.peaks);
        if !ending.resubmitted {
            let metrics = &ending.task.metrics;
            for (total, amount) in [
                (&mut executor.task_time, ending.task.duration),
                (&mut executor.gc_time, metrics[Metric::GcTime]),
                (&mut executor.input_bytes, metrics[Metric::InputBytes]),
                (&mut executor.shuffle_read_bytes, metrics.shuffle_read_bytes()),
                (&mut executor.shuffle_write_bytes, metrics[Metric::ShuffleWriteBytes]),
            ] {
                *total = total.wrapping_add(amount);
            }
        }
    }

    pub fn add_process(&mut self, added: &ProcessAdded<'_>) {
        let id = added.process_id.to_string();
        let process = Process {
            added: self.processes.get(&id).map_or(added.time, |known| known.added),
            id: id.clone(),
            host_port: added.info.host_port.to_string(),
            cores: added.info.cores,
            logs: sorted(&added.info.log_url_info),
        };
        self.processes.insert(id, process);
    }

    pub fn finish(self) -> (Vec<Executor>, Vec<Process>) {
        // Not an executor: the name that Spark gives to the storage of decommissioned ones.
        let mut executors: Vec<_> =
            self.by_id.into_values().filter(|executor| executor.id != "fallback").collect();
        executors.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        (executors, self.processes.into_values().collect())
    }
}
