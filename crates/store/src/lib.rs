//! Applications in sled.
