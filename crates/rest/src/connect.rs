//! `/connect`: Spark Connect's sessions and operations.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use model::{Operation, Session};
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params::{self, Window};

pub fn sessions(request: &Request, opened: &Opened) -> Result<Reply> {
    let window = Window::parse(request)?;
    json::about(opened, |json, app| json.list(window.of(&app.sessions), write_session))
}

pub fn session(request: &Request, opened: &Opened) -> Result<Reply> {
    let id = request.capture("session").unwrap_or_default().to_owned();
    // A client that names no user has the empty one, whose encoding looks like no parameter at all.
    let is_anonymous = opened.app.sessions.iter().any(|session| session.id == id && session.user.is_empty());
    let user = request.query.text("userId").or(is_anonymous.then_some(""));
    let user = user.ok_or_else(|| Error::bad_request("userId is required."))?;
    let user = URL_SAFE_NO_PAD.decode(user.trim_end_matches('='));
    let user = user.map_err(|_| Error::bad_request("userId must be a base64url-encoded string."))?;
    json::about(opened, move |json, app| {
        let session = app.sessions.iter().find(|session| session.id == id && session.user.as_bytes() == user);
        let session = session.ok_or_else(|| Error::not_found(format!("unknown session id: {id}")))?;
        json.object(|json| write_session(json, session))
    })
}

pub fn operations(request: &Request, opened: &Opened) -> Result<Reply> {
    let window = Window::parse(request)?;
    json::about(opened, |json, app| json.list(window.of(&app.operations), write_operation))
}

pub fn operation(request: &Request, opened: &Opened) -> Result<Reply> {
    let tag =
        request.query.text("jobTag").ok_or_else(|| Error::bad_request("jobTag is required."))?.to_owned();
    json::about(opened, move |json, app| {
        let operation = app.operations.iter().find(|operation| operation.job_tag == tag);
        let operation = operation.ok_or_else(|| Error::not_found(format!("unknown jobTag: {tag}")))?;
        json.object(|json| write_operation(json, operation))
    })
}

fn elapsed(started: i64, ended: Option<i64>) -> i64 {
    ended.unwrap_or_else(params::now).saturating_sub(started)
}

fn write_session(json: &mut Json<'_>, session: &Session) -> Result<()> {
    json.put("sessionId", &session.id);
    json.put("userId", &session.user);
    json.put("startTimestamp", session.started);
    json.put("finishTimestamp", session.closed.unwrap_or(0));
    json.put("totalExecution", session.operations);
    json.put("totalTime", elapsed(session.started, session.closed));
    Ok(())
}

fn write_operation(json: &mut Json<'_>, operation: &Operation) -> Result<()> {
    json.put("jobTag", &operation.job_tag);
    json.put("operationId", &operation.id);
    json.put("sessionId", &operation.session_id);
    json.put("userId", &operation.user);
    json.put("statement", &operation.statement);
    json.put("state", operation.state.name());
    json.put("startTimestamp", operation.started);
    json.put("finishTimestamp", operation.finished.unwrap_or(0));
    json.put("closeTimestamp", operation.closed.unwrap_or(0));
    json.put("duration", elapsed(operation.started, operation.closed));
    json.put("executionTime", elapsed(operation.started, operation.finished));
    json.put("sparkSessionTags", &operation.tags);
    json.put("jobIds", operation.job_ids.iter().map(u32::to_string).collect::<Vec<_>>());
    json.put("sqlExecIds", operation.execution_ids.iter().map(i64::to_string).collect::<Vec<_>>());
    json.put("detail", &operation.error);
    Ok(())
}
