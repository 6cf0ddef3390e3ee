//! What a given Spark would have kept, and why.
