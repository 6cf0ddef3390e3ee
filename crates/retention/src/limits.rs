//! The six settings that decide what Spark's UI keeps.

use std::ops::{Index, IndexMut};

use serde::Serialize;

use crate::{Error, Version};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Limit {
    Jobs,
    Stages,
    Tasks,
    DeadExecutors,
    RootRdds,
    Queries,
}

/// Spark reads each limit as a Java `int`.
pub(crate) const UNLIMITED: u32 = i32::MAX as u32;

impl Limit {
    pub const ALL: [Self; 6] =
        [Self::Jobs, Self::Stages, Self::Tasks, Self::DeadExecutors, Self::RootRdds, Self::Queries];

    pub fn key(self) -> &'static str {
        match self {
            Self::Jobs => "spark.ui.retainedJobs",
            Self::Stages => "spark.ui.retainedStages",
            Self::Tasks => "spark.ui.retainedTasks",
            Self::DeadExecutors => "spark.ui.retainedDeadExecutors",
            Self::RootRdds => "spark.ui.dagGraph.retainedRootRDDs",
            Self::Queries => "spark.sql.ui.retainedExecutions",
        }
    }

    /// The last part of the key, such as `retainedStages`.
    pub fn short_name(self) -> &'static str {
        self.key().rsplit('.').next().unwrap_or_default()
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|limit| limit.key() == key)
    }

    pub fn default_value(self) -> u32 {
        match self {
            Self::Jobs | Self::Stages | Self::Queries => 1000,
            Self::Tasks => 100_000,
            Self::DeadExecutors => 100,
            Self::RootRdds => UNLIMITED,
        }
    }

    pub fn exists_in(self, version: Version) -> bool {
        match self {
            Self::Jobs | Self::Stages => true,
            Self::DeadExecutors | Self::Queries => version.at_least(2, 0, 0),
            Self::Tasks => version.at_least(2, 0, 1),
            Self::RootRdds => version.at_least(2, 1, 0),
        }
    }

    pub(crate) fn parse(self, value: &str) -> Result<u32, Error> {
        value.trim().parse().ok().filter(|&number| number <= UNLIMITED).ok_or_else(|| {
            Error::BadInput(format!(
                "{} is `{value}`: Spark takes a whole number from 0 to {UNLIMITED}",
                self.key()
            ))
        })
    }
}

impl Serialize for Limit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key())
    }
}

/// A value for each [`Limit`]. The default is Spark's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits([u32; 6]);

impl Limits {
    pub(crate) const LIFTED: Self = Self([UNLIMITED; 6]);

    pub fn with(mut self, limit: Limit, value: u32) -> Self {
        self[limit] = value;
        self
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self(Limit::ALL.map(Limit::default_value))
    }
}

impl Index<Limit> for Limits {
    type Output = u32;

    fn index(&self, limit: Limit) -> &u32 {
        &self.0[limit as usize]
    }
}

impl IndexMut<Limit> for Limits {
    fn index_mut(&mut self, limit: Limit) -> &mut u32 {
        &mut self.0[limit as usize]
    }
}

impl Serialize for Limits {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Limit::ALL.map(|limit| (limit, self[limit])))
    }
}
