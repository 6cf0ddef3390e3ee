//! `/jobs`.

use model::{Application, Job};
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params::Choice;

pub fn list(request: &Request, opened: &Opened) -> Result<Reply> {
    let status = Choice::parse(request, "status", &["RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN"])?;
    json::about(opened, move |json, app| {
        json.list(app.jobs.iter().rev().filter(|job| status.allows(job.status.name())), |json, job| {
            write(json, app, job);
            Ok(())
        })
    })
}

pub fn one(request: &Request, opened: &Opened) -> Result<Reply> {
    let id = request.id("job")?;
    json::about(opened, move |json, app| {
        let job = app.job(id).ok_or_else(|| Error::not_found(format!("unknown job: {id}")))?;
        json.object(|json| write(json, app, job));
        Ok(())
    })
}

fn write(json: &mut Json<'_>, app: &Application, job: &Job) {
    let counts = &job.counts;
    json.put("jobId", job.id);
    json.put("name", app.text(job.name));
    json.maybe("description", job.description.map(|text| app.text(text)));
    json.date("submissionTime", job.submitted);
    json.date("completionTime", job.completed);
    json.put("stageIds", &job.stage_ids);
    json.maybe("jobGroup", job.group.map(|text| app.text(text)));
    json.put("jobTags", job.tags.iter().map(|&tag| app.text(tag)).collect::<Vec<_>>());
    json.put("status", job.status.name());
    json.put("numTasks", counts.tasks);
    json.put("numActiveTasks", counts.active_tasks);
    json.put("numCompletedTasks", counts.completed_tasks);
    json.put("numSkippedTasks", counts.skipped_tasks);
    json.put("numFailedTasks", counts.failed_tasks);
    json.put("numKilledTasks", counts.killed_tasks);
    json.put("numCompletedIndices", counts.completed_indices);
    json.put("numActiveStages", counts.active_stages);
    json.put("numCompletedStages", counts.completed_stages);
    json.put("numSkippedStages", counts.skipped_stages);
    json.put("numFailedStages", counts.failed_stages);
    json.map(
        "killedTasksSummary",
        counts.kill_reasons.iter().map(|&(reason, count)| (app.text(reason), count)),
    );
}
