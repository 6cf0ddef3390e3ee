//! Applies each event to the parts of an application that it touches.

use events::{Event, Exclusion, JobEnd, JobStart, StageInfo, StageSubmitted, TaskEnd, TaskStart};
use model::{
    AnomalyKind, Application, BulkWriter, JobStatus, Peaks, Source, StageKey, StageStatus, TextId, Totals,
};
use rustc_hash::FxHashMap;

use crate::anomalies::Anomalies;
use crate::connect::Connect;
use crate::environment::Settings;
use crate::executors::Executors;
use crate::graphs::{Graphs, link_skipped};
use crate::header::Header;
use crate::jobs::Jobs;
use crate::redact::Redactor;
use crate::sql::Executions;
use crate::stages::{Open, Stages};
use crate::storage::Storage;
use crate::streaming::Streaming;
use crate::tasks::{Ending, Head, accumulators, raise};
use crate::texts::Texts;
use crate::trace::Tracer;

const DEFAULT_POOL: &str = "default";

#[derive(Clone)]
pub struct Fold {
    pub anomalies: Anomalies,
    pub bulk: BulkWriter,
    events: u64,
    redactor: Redactor,
    texts: Texts,
    header: Header,
    settings: Settings,
    graphs: Graphs,
    jobs: Jobs,
    stages: Stages,
    running_tasks: FxHashMap<i64, Head>,
    executors: Executors,
    storage: Storage,
    executions: Executions,
    streaming: Streaming,
    connect: Connect,
    tracer: Tracer,
    longest_line: usize,
    tasks: u64,
    last_job_failed: bool,
}

impl Fold {
    pub fn new(redactor: Redactor, bulk: BulkWriter) -> Self {
        Self {
            redactor,
            bulk,
            anomalies: Anomalies::default(),
            texts: Texts::default(),
            header: Header::default(),
            settings: Settings::default(),
            graphs: Graphs::default(),
            jobs: Jobs::default(),
            stages: Stages::default(),
            running_tasks: FxHashMap::default(),
            executors: Executors::default(),
            storage: Storage::default(),
            executions: Executions::default(),
            streaming: Streaming::default(),
            connect: Connect::default(),
            tracer: Tracer::default(),
            events: 0,
            longest_line: 0,
            tasks: 0,
            last_job_failed: false,
        }
    }

    pub fn apply(&mut self, event: &Event<'_>, line_bytes: usize) {
        self.events += 1;
        self.longest_line = self.longest_line.max(line_bytes);
        self.tracer.observe(event, line_bytes);
        match event {
            Event::TaskStart(start) => self.task_started(start),
            Event::TaskEnd(end) => self.task_ended(end),
            _ => self.apply_rare(event),
        }
    }

    fn apply_rare(&mut self, event: &Event<'_>) {
        self.header.observe(event);
        self.connect.observe(event);
        let Self { texts, executors, bulk, .. } = self;
        match event {
            Event::JobStart(start) => self.job_started(start),
            Event::JobEnd(end) => self.job_ended(end),
            Event::StageSubmitted(submitted) => self.stage_submitted(submitted),
            Event::StageCompleted(completed) => self.stage_completed(&completed.stage),
            Event::ApplicationStart(start) => executors.application_started(start, texts),
            Event::EnvironmentUpdate(update) => self.settings.update(update, &mut self.redactor),
            Event::ResourceProfileAdded(added) => self.settings.add_profile(added),
            Event::ExecutorAdded(added) => executors.add(added, &self.settings, texts),
            Event::ExecutorRemoved(removed) if executors.remove(removed, texts) => {
                self.storage.executor_removed(&removed.executor_id);
            }
            Event::BlockManagerAdded(added) => executors.add_block_manager(added, texts),
            Event::BlockUpdated(updated) => self.storage.update(&updated.info, executors, texts),
            Event::UnpersistRdd(unpersist) => self.storage.unpersist(unpersist.rdd_id, executors, texts),
            Event::ProcessAdded(added) => executors.add_process(added),
            Event::Excluded(exclusion) => self.exclude(exclusion, true),
            Event::Unexcluded(exclusion) => self.exclude(exclusion, false),
            Event::StageExecutorMetrics(seen) => {
                let (executor, stage) = (texts.id(&seen.executor_id), key(seen.stage_id, seen.stage_attempt));
                self.raise_peaks(executor, stage, &seen.metrics.values());
            }
            Event::ExecutorMetricsUpdate(update) => {
                let executor = texts.id(&update.executor_id);
                for seen in &update.peaks {
                    // The driver's own figures have stage -1, which wraps to an id that no stage has.
                    let stage = key(seen.stage_id as u32, seen.stage_attempt as u32);
                    self.raise_peaks(executor, stage, &seen.metrics.values());
                }
            }
            Event::SqlStart(start) => self.executions.start(start, texts, &self.redactor),
            Event::SqlPlanUpdate(update) => self.executions.update_plan(update, bulk),
            Event::SqlMetricsAdded(added) => self.executions.add_metrics(added),
            Event::SqlDriverUpdates(updates) => self.executions.add_driver_values(updates),
            Event::SqlEnd(end) => self.executions.end(end, bulk),
            Event::QueryStarted(start) => self.streaming.start(start),
            Event::QueryProgressed(event) => self.streaming.progress(&event.progress, bulk),
            Event::QueryTerminated(end) => self.streaming.terminate(end),
            Event::Unknown(name) => {
                let name = &name[..name.floor_char_boundary(200)];
                self.anomalies.count(AnomalyKind::UnknownEvent, name);
            }
            _ => {}
        }
    }

    fn job_started(&mut self, start: &JobStart<'_>) {
        self.anomalies.jobs_started += 1;
        self.jobs.start(start, &mut self.texts, &self.redactor);
        self.executions.job_started(start);
        // Spark's stand-in for the stages of a log so old that it gives only their ids.
        let unknown =
            |&id| StageInfo { id, name: "unknown".into(), details: "unknown".into(), ..StageInfo::default() };
        let stand_ins: Vec<_> =
            start.stage_ids.iter().filter(|_| start.stages.is_none()).map(unknown).collect();
        for info in start.stages.as_ref().unwrap_or(&stand_ins) {
            self.describe_stage(info).jobs.push(start.job_id);
        }
    }

    fn job_ended(&mut self, end: &JobEnd<'_>) {
        self.executions.job_ended(end);
        let Some(job) = self.jobs.get(end.job_id) else {
            let detail = format!("job {} ends, but its start is not in the log", end.job_id);
            return self.anomalies.add(AnomalyKind::DroppedJobStart, detail);
        };
        if job.is_running() {
            for stage_id in job.stage_ids().to_vec() {
                self.stages
                    .skip_pending(stage_id, &mut self.bulk, |tasks| job.stage_skipped(stage_id, tasks));
            }
            job.end(end, &mut self.texts);
            self.last_job_failed = !end.result.succeeded();
        }
    }

    /// Opens the attempt if need be, and takes over what the event says of it.
    fn describe_stage(&mut self, info: &StageInfo<'_>) -> &mut Open {
        let texts = &mut self.texts;
        let open = self.stages.open_anew(key(info.id, info.attempt), texts.id(DEFAULT_POOL));
        let row = &mut open.row;
        row.name = texts.id(&info.name);
        row.details = texts.id(&info.details);
        row.failure = info.failure.as_ref().map(|failure| texts.id(failure));
        row.task_count = info.task_count;
        row.submitted = info.submitted;
        row.completed = info.completed;
        row.rdds = info.rdds.iter().map(|rdd| self.graphs.rdd(rdd, texts)).collect();
        row.parent_ids.clone_from(&info.parent_ids);
        row.resource_profile_id = info.resource_profile_id;
        row.shuffle_push_enabled = info.shuffle_push_enabled;
        row.shuffle_mergers = info.shuffle_mergers;
        row.accumulators = accumulators(&info.accumulables);
        open
    }

    fn stage_submitted(&mut self, StageSubmitted { stage: info, properties }: &StageSubmitted<'_>) {
        if self.jobs.listing(info.id).is_empty() {
            let detail = format!("stage {} is submitted, but no job lists it", info.id);
            self.anomalies.add(AnomalyKind::DroppedJobStart, detail);
        }
        let jobs = self.jobs.running_with(info.id);
        self.jobs.each(&jobs, |job| job.stage_submitted(info.id));
        self.executions.stage_submitted(key(info.id, info.attempt));
        info.rdds.iter().for_each(|rdd| self.storage.expect(rdd));
        let property = |key| self.redactor.get(properties, key);
        let pool = self.texts.id(property("spark.scheduler.pool").unwrap_or(DEFAULT_POOL));
        let description = property("spark.job.description").map(|text| self.texts.id(text));
        let open = self.describe_stage(info);
        open.jobs = jobs;
        open.row.status = StageStatus::Active;
        open.row.pool = pool;
        open.row.description = description;
    }

    fn stage_completed(&mut self, info: &StageInfo<'_>) {
        let key = key(info.id, info.attempt);
        let before = self.stages.open(key).map(|open| open.row.status);
        if !before.is_some_and(StageStatus::was_submitted)
            && info.submitted.is_some()
            && !self.stages.has_run(key)
        {
            let detail = format!("stage {key} completes, but its submission is not in the log");
            self.anomalies.add(AnomalyKind::DroppedStageSubmitted, detail);
        }
        if before.is_none() {
            return;
        }
        let status = match info {
            StageInfo { failure: Some(_), .. } => StageStatus::Failed,
            StageInfo { submitted: Some(_), .. } => StageStatus::Complete,
            _ => StageStatus::Skipped,
        };
        self.describe_stage(info).row.status = status;
        let Some(open) = self.stages.open(key) else { return };
        self.jobs.each(&open.jobs, |job| job.stage_completed(info.id, status, info.task_count));
        for executor in open.excluded_executors() {
            self.executors.live(executor).map(|executor| executor.excluded_in_stages.remove(&info.id));
        }
        if !open.has_running_tasks() {
            self.stages.close(key, &mut self.bulk);
        }
    }

    fn task_started(&mut self, start: &TaskStart<'_>) {
        let task = Head::new(key(start.stage_id, start.stage_attempt), &start.task, &mut self.texts);
        if let Some(open) = self.stages.open(task.stage) {
            open.task_started(&task);
            self.jobs.each(&open.jobs, |job| job.task_started());
        }
        self.executors.task_started(task.executor);
        self.tasks += u64::from(self.running_tasks.insert(task.id, task).is_none());
    }

    fn task_ended(&mut self, end: &TaskEnd<'_>) {
        let started_in = self.running_tasks.remove(&end.task.id).map(|task| task.stage);
        let was_running = started_in.is_some();
        let ending = Ending::new(end, was_running, &mut self.texts);
        self.executions.task_ended(end);
        self.executors.task_ended(&ending);
        let mut was_last = false;
        if let Some(open) = self.stages.open(ending.stage) {
            open.task_ended(&ending);
            was_last = !open.has_running_tasks()
                && matches!(open.row.status, StageStatus::Complete | StageStatus::Failed);
            self.jobs.each(&open.jobs, |job| {
                job.task_ended(&ending);
                if was_last {
                    job.show_counts();
                }
            });
        }
        let (stage, start_dropped) = (ending.stage, !was_running && !ending.resubmitted);
        if start_dropped {
            self.tasks += 1;
            self.anomalies
                .count(AnomalyKind::DroppedTaskStart, "a task ends, but its start is not in the log");
        }
        if was_running || start_dropped {
            self.stages.add_task(stage, ending.task, started_in == Some(stage), &mut self.bulk);
        }
        if was_last {
            self.stages.close(stage, &mut self.bulk);
        }
    }

    fn exclude(&mut self, exclusion: &Exclusion<'_>, excluded: bool) {
        let named = self.executors.named(exclusion.executor_id.as_deref(), exclusion.host_id.as_deref());
        let Some(stage_id) = exclusion.stage_id else {
            return named.for_each(|(_, executor)| executor.excluded = excluded);
        };
        let mut ids: Vec<_> = exclusion.executor_id.iter().map(|id| self.texts.id(id)).collect();
        for (id, executor) in named {
            executor.excluded_in_stages.insert(stage_id);
            ids.push(id);
        }
        if let Some(open) = self.stages.open(key(stage_id, exclusion.stage_attempt_id.unwrap_or(0))) {
            ids.into_iter().for_each(|id| open.executor(id).excluded = true);
        }
    }

    fn raise_peaks(&mut self, executor: TextId, stage: StageKey, seen: &Peaks) {
        if let Some(executor) = self.executors.live_or_dead(executor) {
            raise(&mut executor.peaks, seen);
        }
        if let Some(open) = self.stages.open(stage) {
            open.raise_peaks(executor, seen);
        }
    }

    /// `source` says what the log's form does; the fold adds what it has counted.
    pub fn finish(mut self, log_name: &str, source: Source) -> Application {
        let bulk = &mut self.bulk;
        let mut unfinished: Vec<_> = self.running_tasks.into_values().collect();
        unfinished.sort_unstable_by_key(|task| task.id);
        for task in unfinished {
            self.stages.add_task(task.stage, task.task(source.modified), true, bulk);
        }
        let mut stages = self.stages.finish(bulk);
        link_skipped(&mut stages, &self.graphs.rdds);
        for stage in &mut stages {
            stage.job_ids = self.jobs.listing(stage.key.id).to_vec();
            let all_succeeded = stage.job_ids.iter().all(|&job| self.jobs.has_succeeded(job));
            if stage.status == StageStatus::Active
                && !stage.job_ids.is_empty()
                && all_succeeded
                && self.header.has_ended()
            {
                let detail = format!("stage {} never completes, though its job succeeds", stage.key);
                self.anomalies.add(AnomalyKind::DroppedStageCompleted, detail);
            }
        }
        let jobs = self.jobs.finish();
        for job in jobs.iter().filter(|job| job.status == JobStatus::Running && self.header.has_ended()) {
            let detail = format!("job {} has no end, though the application has", job.id);
            self.anomalies.add(AnomalyKind::JobNeverEnded, detail);
        }
        if !self.header.started {
            self.anomalies.add(AnomalyKind::MissingStart, "the log has no ApplicationStart event");
        }
        let anomalies = self.anomalies.finish();
        let count =
            |damage| anomalies.iter().filter(|one| one.kind.is_damage() == damage).map(|one| one.count).sum();
        let mut summary = self.header.finish(log_name);
        summary.totals = Some(Totals {
            jobs: jobs.len() as u32,
            failed_jobs: jobs.iter().filter(|job| job.status == JobStatus::Failed).count() as u32,
            last_job_failed: self.last_job_failed,
            stages: stages.len() as u32,
            tasks: self.tasks,
            damage: count(true),
            notes: count(false),
        });
        let (executors, processes) = self.executors.finish();
        let (sessions, operations) = self.connect.finish();
        Application {
            summary,
            source: Source { events: self.events, longest_line: self.longest_line as u64, ..source },
            anomalies,
            spark_properties: self.settings.spark_properties,
            resource_profiles: self.settings.profiles.into_values().collect(),
            jobs,
            stages,
            rdds: self.graphs.rdds,
            scopes: self.graphs.scopes,
            texts: self.texts.finish(),
            executors,
            processes,
            cached_rdds: self.storage.finish(),
            executions: self.executions.finish(bulk),
            streaming_queries: self.streaming.finish(bulk),
            sessions,
            operations,
            environment: bulk.put(&self.settings.environment),
            stored_trace: bulk.put(&self.tracer.finish()),
            bulk: self.bulk.finish(),
            loaded_trace: Default::default(),
        }
    }
}

fn key(id: u32, attempt: u32) -> StageKey {
    StageKey { id, attempt }
}
