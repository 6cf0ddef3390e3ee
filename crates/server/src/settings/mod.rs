//! Spark's settings, and what they mean here.

mod conf;

pub use conf::{Conf, parse_pair, read_properties, server_conf};
