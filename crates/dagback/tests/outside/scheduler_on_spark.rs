//! Tests of scheduler_on_spark.
