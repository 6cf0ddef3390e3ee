//! Tests of dag.
