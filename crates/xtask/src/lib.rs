//! Chores that need outside programs.
