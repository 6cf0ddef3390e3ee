//! Spark's event schema.
