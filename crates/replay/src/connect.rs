//! Spark Connect's sessions and operations.

use std::collections::BTreeMap;

use events::{Event, OperationStep};
use model::{Operation, OperationState, Session};

#[derive(Clone, Default)]
pub struct Connect {
    /// By user and session id.
    sessions: BTreeMap<(String, String), Session>,
    /// By job tag.
    operations: BTreeMap<String, Operation>,
}

impl Connect {
    pub fn observe(&mut self, event: &Event<'_>) {
        match event {
            Event::SessionStarted(start) => {
                let (user, id) = (start.user_id.to_string(), start.session_id.to_string());
                let session = Session {
                    id: id.clone(),
                    user: user.clone(),
                    started: start.event_time,
                    ..Session::default()
                };
                self.sessions.insert((user, id), session);
            }
            Event::SessionClosed(close) => {
                if let Some(session) = self.open_session(&close.user_id, &close.session_id) {
                    session.closed = Some(close.event_time);
                }
            }
            Event::OperationStarted(start) => {
                if let Some(session) = self.open_session(&start.user_id, &start.session_id) {
                    session.operations += 1;
                }
                let operation = Operation {
                    job_tag: start.job_tag.to_string(),
                    id: start.operation_id.to_string(),
                    session_id: start.session_id.to_string(),
                    user: start.user_id.to_string(),
                    statement: start.statement_text.to_string(),
                    started: start.event_time,
                    tags: start.spark_session_tags.iter().map(ToString::to_string).collect(),
                    ..Operation::default()
                };
                self.operations.insert(operation.job_tag.clone(), operation);
            }
            Event::OperationAnalyzed(step) => self.step(step, OperationState::Compiled),
            Event::OperationReady(step) => self.step(step, OperationState::Ready),
            Event::OperationCanceled(step) => self.step(step, OperationState::Canceled),
            Event::OperationFailed(step) => self.step(step, OperationState::Failed),
            Event::OperationFinished(step) => self.step(step, OperationState::Finished),
            Event::OperationClosed(step) => self.step(step, OperationState::Closed),
            Event::JobStart(start) if !self.operations.is_empty() => {
                let tags = crate::jobs::tags(start.properties.get("spark.job.tags"));
                self.tagged(tags, |operation| _ = operation.job_ids.insert(start.job_id));
            }
            Event::SqlStart(start) => {
                let tags = start.job_tags.iter().flatten().map(|tag| &**tag);
                self.tagged(tags, |operation| _ = operation.execution_ids.insert(start.execution_id));
            }
            _ => {}
        }
    }

    fn open_session(&mut self, user: &str, id: &str) -> Option<&mut Session> {
        self.sessions.get_mut(&(user.to_owned(), id.to_owned())).filter(|session| session.closed.is_none())
    }

    fn tagged<'a>(
        &mut self,
        tags: impl IntoIterator<Item = &'a str>,
        mut change: impl FnMut(&mut Operation),
    ) {
        for tag in tags {
            self.operations.get_mut(tag).map(&mut change);
        }
    }

    fn step(&mut self, step: &OperationStep<'_>, state: OperationState) {
        let operation = self.operations.get_mut(&*step.job_tag);
        let Some(operation) = operation.filter(|operation| operation.closed.is_none()) else { return };
        operation.state = state;
        match state {
            OperationState::Closed => operation.closed = Some(step.event_time),
            OperationState::Canceled | OperationState::Failed | OperationState::Finished => {
                operation.finished = Some(step.event_time);
            }
            _ => {}
        }
        if let Some(error) = &step.error_message {
            operation.error = error.to_string();
        }
    }

    pub fn finish(self) -> (Vec<Session>, Vec<Operation>) {
        (self.sessions.into_values().collect(), self.operations.into_values().collect())
    }
}
