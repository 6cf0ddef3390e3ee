//! Tests of live_spark.
