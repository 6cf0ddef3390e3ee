//! Tests of object_stores.
