//! Route tables. A route's kind decides what the server checks before it calls the handler, and a
//! handler has no other way to reach a log, so none can skip the check.

use crate::{Attempts, Listing, Opened, Reply, Request, Result};

/// In a path, `{name}` captures one segment, and a trailing slash is optional. `{app}` stands for
/// `{app}[/{attempt}]`; where an attempt could be mistaken for a fixed segment, the fixed one wins.
#[derive(Clone, Copy)]
pub struct Route {
    pub path: &'static str,
    pub handler: Handler,
}

#[derive(Clone, Copy)]
pub enum Handler {
    /// Shows nothing from any log.
    Public(fn(&Request) -> Result<Reply>),
    /// Sees what the viewer may see of the log directories.
    Listing(fn(&Request, &Listing) -> Result<Reply>),
    /// Sees the attempts that `{app}` names, not replayed: all of them, or the one in the path, which
    /// is then also the capture `attempt`.
    Attempts(fn(&Request, &Attempts) -> Result<Reply>),
    /// Sees the one attempt that `{app}` names, replayed.
    Application(fn(&Request, &Opened) -> Result<Reply>),
}

impl Route {
    pub const fn public(path: &'static str, handler: fn(&Request) -> Result<Reply>) -> Self {
        Self { path, handler: Handler::Public(handler) }
    }

    pub const fn listing(path: &'static str, handler: fn(&Request, &Listing) -> Result<Reply>) -> Self {
        Self { path, handler: Handler::Listing(handler) }
    }

    pub const fn attempts(path: &'static str, handler: fn(&Request, &Attempts) -> Result<Reply>) -> Self {
        Self { path, handler: Handler::Attempts(handler) }
    }

    pub const fn application(path: &'static str, handler: fn(&Request, &Opened) -> Result<Reply>) -> Self {
        Self { path, handler: Handler::Application(handler) }
    }
}
