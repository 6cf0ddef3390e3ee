//! Why a request got no answer.

use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

/// An HTTP status and one sentence. The API sends the sentence as plain text; pages frame it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub status: u16,
    pub message: String,
}

impl Error {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(400, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(404, message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(500, cause.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::internal(cause)
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::internal(cause)
    }
}

impl From<model::Damaged> for Error {
    fn from(cause: model::Damaged) -> Self {
        Self::internal(cause)
    }
}

impl From<logs::Error> for Error {
    fn from(cause: logs::Error) -> Self {
        Self::new(503, cause.to_string())
    }
}
