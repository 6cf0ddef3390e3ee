//! Folds events into an application.
