//! Tests of download.
