//! Plain answers, until the `pages` crate has its own.

use web::{Entry, Error, Progress, Reply, Request, Route};

pub const ROUTES: &[Route] = &[];

pub fn error(_: &Request, error: &Error) -> Reply {
    Reply::text(&error.message)
}

pub fn indexing(_: &Request, _: &Entry, _: Progress) -> Reply {
    Reply::text("being indexed")
}
