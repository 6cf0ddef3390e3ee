//! Finds event logs and gives their lines.
