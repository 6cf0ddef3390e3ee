//! `/stages`.

use model::{Application, ExecutorWork, Metric, Speculation, Stage, StageKey, Work};
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params::{self, Choice};
use crate::summaries;
use crate::tasks::{self, TaskWriter};

/// How much of each stage is asked for.
struct Depth {
    details: bool,
    task_status: Choice,
    /// Given if summaries are wanted.
    quantiles: Option<Vec<f64>>,
    log_template: Option<String>,
}

impl Depth {
    fn parse(request: &Request, opened: &Opened, details_by_default: bool) -> Result<Self> {
        let quantiles = params::quantiles(request, &[0.0, 0.25, 0.5, 0.75, 1.0])?;
        Ok(Self {
            details: request.query.flag("details", details_by_default)?,
            task_status: tasks::status_choice(request, "taskStatus")?,
            quantiles: request.query.flag("withSummaries", false)?.then_some(quantiles),
            log_template: request.site.log_template(&opened.app).map(str::to_owned),
        })
    }
}

pub fn key(request: &Request) -> Result<StageKey> {
    Ok(StageKey { id: request.id("stage")?, attempt: request.id("stage_attempt")? })
}

pub fn list(request: &Request, opened: &Opened) -> Result<Reply> {
    let status = Choice::parse(request, "status", &["ACTIVE", "COMPLETE", "PENDING", "FAILED", "SKIPPED"])?;
    let depth = Depth::parse(request, opened, false)?;
    json::about(opened, move |json, app| {
        let mut found = Vec::new();
        for stage in app.stages.iter().rev().filter(|stage| status.allows(stage.row_in_spark().status.name()))
        {
            // Asking for tasks of some status also leaves out the stages that have none.
            let is_sifted = depth.details && depth.task_status.is_given();
            if !is_sifted || !tasks::matching(&app.tasks_in_spark(stage)?, &depth.task_status).is_empty() {
                found.push(stage);
            }
        }
        json.list(found, |json, stage| write(json, app, stage, &depth))
    })
}

pub fn attempts(request: &Request, opened: &Opened) -> Result<Reply> {
    let (id, depth) = (request.id("stage")?, Depth::parse(request, opened, true)?);
    json::about(opened, move |json, app| {
        json.list(known(app, id)?, |json, stage| write(json, app, stage, &depth))
    })
}

pub fn one(request: &Request, opened: &Opened) -> Result<Reply> {
    let (key, depth) = (key(request)?, Depth::parse(request, opened, true)?);
    json::about(opened, move |json, app| {
        let Some(stage) = app.stage(key) else {
            let found: Vec<_> =
                known(app, key.id)?.iter().map(|stage| stage.key.attempt.to_string()).collect();
            let (id, found) = (key.id, found.join(","));
            return Err(Error::not_found(format!(
                "unknown attempt for stage {id}.  Found attempts: [{found}]"
            )));
        };
        json.object(|json| write(json, app, stage, &depth))
    })
}

fn known(app: &Application, id: u32) -> Result<&[Stage]> {
    Some(app.attempts(id))
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::not_found(format!("unknown stage: {id}")))
}

fn write(json: &mut Json<'_>, app: &Application, stage: &Stage, depth: &Depth) -> Result<()> {
    // Spark may have overwritten the row, but it keeps the tasks and executors of the one that ran.
    let row = stage.row_in_spark();
    let work = row.work();
    let text = |text| app.text(text);
    json.put("status", row.status.name());
    json.put("stageId", row.key.id);
    json.put("attemptId", row.key.attempt);
    json.put("numTasks", row.task_count);
    json.put("numActiveTasks", work.counts.active);
    json.put("numCompleteTasks", work.counts.completed);
    json.put("numFailedTasks", work.counts.failed);
    json.put("numKilledTasks", work.counts.killed);
    json.put("numCompletedIndices", work.completed_indices);
    json.date("submissionTime", row.submitted);
    json.date("firstTaskLaunchedTime", work.first_launch);
    json.date("completionTime", row.completed);
    json.maybe("failureReason", row.failure.map(text));
    write_totals(json, work);
    json.put("name", text(row.name));
    json.maybe("description", row.description.map(text));
    json.put("details", text(row.details));
    json.put("schedulingPool", text(row.pool));
    json.put("rddIds", row.rdds.iter().map(|&rdd| app.rdd(rdd).id).collect::<Vec<_>>());
    tasks::write_accumulators(json, &row.accumulators);
    let more = match depth.details || depth.quantiles.is_some() {
        true => Some((app.tasks_in_spark(stage)?, app.load(&stage.detail)?)),
        false => None,
    };
    if let Some((tasks, detail)) = more.as_ref().filter(|_| depth.details) {
        let mut writer = TaskWriter::new(app, depth.log_template.as_deref());
        json.key("tasks").object(|json| {
            tasks::matching(tasks, &depth.task_status).into_iter().try_for_each(|position| {
                let task = tasks.get(position);
                json.send()
                    .map(|()| json.text_key(&task.id.to_string()).object(|json| writer.write(json, &task)))
            })
        })?;
        json.key("executorSummary").object(|json| {
            for share in &detail.executors {
                json.text_key(text(share.executor)).object(|json| write_share(json, share));
            }
        });
        if let Some(speculation) = &detail.speculation {
            json.key("speculationSummary").object(|json| write_speculation(json, speculation));
        }
    }
    json.map("killedTasksSummary", work.kill_reasons.iter().map(|&(reason, count)| (text(reason), count)));
    json.put("resourceProfileId", row.resource_profile_id);
    json.peaks("peakExecutorMetrics", work.peaks.as_deref());
    if let (Some((tasks, detail)), Some(fractions)) = (&more, &depth.quantiles) {
        summaries::write_both(json, tasks, &detail.executors, fractions);
    }
    json.put("isShufflePushEnabled", row.shuffle_push_enabled);
    json.put("shuffleMergersCount", row.shuffle_mergers);
    Ok(())
}

fn write_totals(json: &mut Json<'_>, work: &Work) {
    use Metric::*;
    let mut put = |name, metric| json.put(name, work.metrics[metric]);
    tasks::LEADING_METRICS.into_iter().for_each(|(name, metric)| put(name, metric));
    put("inputBytes", InputBytes);
    put("inputRecords", InputRecords);
    put("outputBytes", OutputBytes);
    put("outputRecords", OutputRecords);
    put("shuffleRemoteBlocksFetched", ShuffleRemoteBlocks);
    put("shuffleLocalBlocksFetched", ShuffleLocalBlocks);
    put("shuffleFetchWaitTime", ShuffleFetchWaitTime);
    put("shuffleRemoteBytesRead", ShuffleRemoteBytes);
    put("shuffleRemoteBytesReadToDisk", ShuffleRemoteBytesToDisk);
    put("shuffleLocalBytesRead", ShuffleLocalBytes);
    json.put("shuffleReadBytes", work.metrics.shuffle_read_bytes());
    let mut put = |name, metric| json.put(name, work.metrics[metric]);
    put("shuffleReadRecords", ShuffleReadRecords);
    put("shuffleCorruptMergedBlockChunks", MergedCorruptChunks);
    put("shuffleMergedFetchFallbackCount", MergedFetchFallbacks);
    put("shuffleMergedRemoteBlocksFetched", MergedRemoteBlocks);
    put("shuffleMergedLocalBlocksFetched", MergedLocalBlocks);
    put("shuffleMergedRemoteChunksFetched", MergedRemoteChunks);
    put("shuffleMergedLocalChunksFetched", MergedLocalChunks);
    put("shuffleMergedRemoteBytesRead", MergedRemoteBytes);
    put("shuffleMergedLocalBytesRead", MergedLocalBytes);
    put("shuffleRemoteReqsDuration", ShuffleRemoteRequestsDuration);
    put("shuffleMergedRemoteReqsDuration", MergedRemoteRequestsDuration);
    put("shuffleWriteBytes", ShuffleWriteBytes);
    put("shuffleWriteTime", ShuffleWriteTime);
    put("shuffleWriteRecords", ShuffleWriteRecords);
}

/// The figures of an executor's part in a stage, by their names in the API.
pub fn share_figures(share: &ExecutorWork) -> [(&'static str, i64); 14] {
    let metrics = &share.metrics;
    [
        ("taskTime", share.task_time),
        ("failedTasks", share.counts.failed),
        ("succeededTasks", share.counts.completed),
        ("killedTasks", share.counts.killed),
        ("inputBytes", metrics[Metric::InputBytes]),
        ("inputRecords", metrics[Metric::InputRecords]),
        ("outputBytes", metrics[Metric::OutputBytes]),
        ("outputRecords", metrics[Metric::OutputRecords]),
        ("shuffleRead", metrics.shuffle_read_bytes()),
        ("shuffleReadRecords", metrics[Metric::ShuffleReadRecords]),
        ("shuffleWrite", metrics[Metric::ShuffleWriteBytes]),
        ("shuffleWriteRecords", metrics[Metric::ShuffleWriteRecords]),
        ("memoryBytesSpilled", metrics[Metric::MemorySpilled]),
        ("diskBytesSpilled", metrics[Metric::DiskSpilled]),
    ]
}

fn write_share(json: &mut Json<'_>, share: &ExecutorWork) {
    share_figures(share).into_iter().for_each(|(name, figure)| json.put(name, figure));
    json.put("isBlacklistedForStage", share.excluded);
    json.peaks("peakMemoryMetrics", share.peaks.as_deref());
    json.put("isExcludedForStage", share.excluded);
}

fn write_speculation(json: &mut Json<'_>, speculation: &Speculation) {
    json.put("numTasks", speculation.tasks);
    json.put("numActiveTasks", speculation.counts.active);
    json.put("numCompletedTasks", speculation.counts.completed);
    json.put("numFailedTasks", speculation.counts.failed);
    json.put("numKilledTasks", speculation.counts.killed);
}
