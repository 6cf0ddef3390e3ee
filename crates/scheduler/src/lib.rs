//! Divides lineage into stages and writes event logs.
