//! Keeps the store in step with the log directories.
