//! What a handler is given once the server has checked who is asking.

use std::ops::Deref;
use std::sync::Arc;

use listing::{Attempts, Entry, Snapshot};
use model::Application;

use crate::{Request, Result, encode};

/// One attempt, replayed. Cheap to clone into a streamed reply.
#[derive(Clone)]
pub struct Opened {
    pub app: Arc<Application>,
    pub entry: Arc<Entry>,
    /// The attempts of the same application that the viewer may see, this one among them.
    pub attempts: Arc<Attempts>,
}

/// What the viewer may see of the log directories.
pub struct Listing<'a> {
    pub snapshot: Arc<Snapshot>,
    pub opener: &'a dyn Fn(&Entry) -> Result<Arc<Application>>,
}

impl Listing<'_> {
    /// Every attempt of every application.
    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.applications.iter().flat_map(|application| &application.entries)
    }

    /// Waits for the log to be indexed, if need be. Hold few of these at once: each may be large.
    pub fn open(&self, entry: &Entry) -> Result<Arc<Application>> {
        (self.opener)(entry)
    }
}

impl Deref for Listing<'_> {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl Request {
    /// `/history/{app}[/{attempt}]`, with the prefix and no final slash.
    pub fn history_link(&self, entry: &Entry) -> String {
        self.link(&format!("/history/{}", address(entry)))
    }

    /// `/api/v1/applications/{app}[/{attempt}]`, likewise.
    pub fn api_link(&self, entry: &Entry) -> String {
        self.link(&format!("/api/v1/applications/{}", address(entry)))
    }
}

fn address(entry: &Entry) -> String {
    match &entry.summary.attempt {
        Some(attempt) => format!("{}/{}", encode(&entry.id), encode(attempt)),
        None => encode(&entry.id),
    }
}
