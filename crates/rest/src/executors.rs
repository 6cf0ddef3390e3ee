//! `/executors`, `/allexecutors` and `/allmiscellaneousprocess`.

use model::{Application, Executor, PEAK_NAMES};
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params;

pub fn active(request: &Request, opened: &Opened) -> Result<Reply> {
    reply(request, opened, |app| {
        app.executors.iter().rev().filter(|executor| executor.removed.is_none()).collect()
    })
}

pub fn all(request: &Request, opened: &Opened) -> Result<Reply> {
    reply(request, opened, |app| app.executors.iter().collect())
}

fn reply(request: &Request, opened: &Opened, select: fn(&Application) -> Vec<&Executor>) -> Result<Reply> {
    let site = request.site.clone();
    json::about(opened, move |json, app| {
        json.list(select(app), |json, executor| {
            write(json, app, executor, site.log_template(app));
            Ok(())
        })
    })
}

pub fn processes(_: &Request, opened: &Opened) -> Result<Reply> {
    json::about(opened, |json, app| {
        json.objects(&app.processes, |json, process| {
            json.put("id", &process.id);
            json.put("hostPort", &process.host_port);
            json.put("isActive", true);
            json.put("totalCores", process.cores);
            json.date("addTime", process.added);
            json.pairs("processLogs", &process.logs);
        });
        Ok(())
    })
}

pub fn threads(request: &Request, _: &Opened) -> Result<Reply> {
    let id = request.capture("executor").map_or_else(|| request.query.required_text("executorId"), Ok)?;
    Err(match id == Executor::DRIVER || id.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Error::new(503, "Thread dumps not available through the history server."),
        false => Error::bad_request("Invalid executorId: neither 'driver' nor number."),
    })
}

/// For the driver, Spark gives the application's duration and the whole JVM's GC time, not its tasks'.
fn times(app: &Application, executor: &Executor) -> (i64, i64) {
    if executor.id != Executor::DRIVER {
        return (executor.task_time, executor.gc_time);
    }
    let peaks = PEAK_NAMES.iter().zip(executor.peaks.iter().flat_map(|peaks| peaks.iter()));
    let gc_time = peaks.filter(|(name, _)| **name == "TotalGCTime").map(|(_, &time)| time).next();
    let duration =
        app.summary.duration().unwrap_or_else(|| params::now().saturating_sub(app.summary.started));
    (duration, gc_time.unwrap_or(executor.gc_time))
}

fn write(json: &mut Json<'_>, app: &Application, executor: &Executor, log_template: Option<&str>) {
    let (duration, gc_time) = times(app, executor);
    json.put("id", &executor.id);
    json.maybe("hostPort", executor.address());
    json.put("isActive", executor.removed.is_none());
    json.put("rddBlocks", executor.rdd_blocks);
    json.put("memoryUsed", executor.memory_used);
    json.put("diskUsed", executor.disk_used);
    json.put("totalCores", executor.cores);
    json.put("maxTasks", executor.max_tasks);
    json.put("activeTasks", executor.counts.active);
    json.put("failedTasks", executor.counts.failed);
    json.put("completedTasks", executor.counts.completed);
    json.put("totalTasks", executor.started_tasks);
    json.put("totalDuration", duration);
    json.put("totalGCTime", gc_time);
    json.put("totalInputBytes", executor.input_bytes);
    json.put("totalShuffleRead", executor.shuffle_read_bytes);
    json.put("totalShuffleWrite", executor.shuffle_write_bytes);
    json.put("isBlacklisted", executor.excluded);
    json.put("maxMemory", executor.max_memory);
    json.date("addTime", executor.added);
    json.date("removeTime", executor.removed);
    json.maybe("removeReason", executor.removal_reason.as_ref());
    json.pairs("executorLogs", &executor.logs_under(log_template));
    if let Some(max) = executor.max_by_heap {
        json.key("memoryMetrics").object(|json| {
            json.put("usedOnHeapStorageMemory", executor.used_by_heap.on_heap);
            json.put("usedOffHeapStorageMemory", executor.used_by_heap.off_heap);
            json.put("totalOnHeapStorageMemory", max.on_heap);
            json.put("totalOffHeapStorageMemory", max.off_heap);
        });
    }
    json.put("blacklistedInStages", &executor.excluded_in_stages);
    json.peaks("peakMemoryMetrics", executor.peaks.as_deref());
    json.pairs("attributes", &executor.attributes);
    json.key("resources").object(|json| {
        for (name, addresses) in &executor.resources {
            json.text_key(name).object(|json| {
                json.put("name", name);
                json.put("addresses", addresses);
            });
        }
    });
    json.put("resourceProfileId", executor.resource_profile_id);
    json.put("isExcluded", executor.excluded);
    json.put("excludedInStages", &executor.excluded_in_stages);
}
