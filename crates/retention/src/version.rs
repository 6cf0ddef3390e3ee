//! A version of Spark, and the rules that changed between versions.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A missing part stands for the last release of the line: `2.4` behaves as 2.4.8 does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version([u16; 3]);

const LAST: u16 = u16::MAX;

impl Version {
    /// The newest version that the rules were checked against.
    pub const NEWEST: Self = Self([4, 3, 0]);
    /// The last release of each line that the rules were checked against.
    pub const CHECKED: [Self; 6] =
        [Self([2, 2, 3]), Self([2, 3, 4]), Self([2, 4, 8]), Self([3, 0, 3]), Self([3, 5, 10]), Self::NEWEST];

    /// Reads the leading numbers of a version as logs give it, such as `3.0.1-amzn-0`.
    pub(crate) fn of_log(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let mut numbers = text[..end].split('.').map_while(|part| part.parse().ok());
        Some(Self([numbers.next()?, numbers.next().unwrap_or(LAST), numbers.next().unwrap_or(LAST)]))
    }

    pub(crate) fn at_least(self, major: u16, minor: u16, patch: u16) -> bool {
        self.0 >= [major, minor, patch]
    }

    pub(crate) fn draws_dags(self) -> bool {
        self.at_least(1, 4, 0)
    }

    /// From 2.3 one store holds rows and graphs. Before, two listeners each trimmed their own.
    pub fn has_status_store(self) -> bool {
        self.at_least(2, 3, 0)
    }

    /// Before SPARK-41187, the second end of a resubmitted task lowered the count of running tasks.
    pub(crate) fn counts_resubmissions_as_ends(self) -> bool {
        !self.at_least(3, 3, 2)
    }

    pub(crate) fn skips_long_lines(self) -> bool {
        let [major, minor, _] = self.0;
        let backports = [[3, 5, 10], [4, 0, 5], [4, 1, 4], [4, 2, 1]];
        self.at_least(4, 3, 0)
            || backports.iter().any(|&first| first[..2] == [major, minor] && self.0 >= first)
    }

    /// How many of `count` rows one cleanup removes.
    pub(crate) fn excess(self, count: u32, limit: u32) -> u32 {
        match count.saturating_sub(limit) {
            0 => 0,
            over if self.at_least(2, 2, 0) => over.max(limit / 10),
            over if self.at_least(2, 1, 0) => over,
            _ => tenth(limit),
        }
    }
}

pub(crate) fn tenth(limit: u32) -> u32 {
    (limit / 10).max(1)
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Self::of_log(text.trim().trim_start_matches('v')) {
            Some(version) if !version.draws_dags() => {
                Err(Error::BadInput(format!("Spark {version} draws no DAGs: choose 1.4 or later")))
            }
            Some(version) if version.0[0] <= Self::NEWEST.0[0] => Ok(version),
            _ => Err(Error::BadInput(format!(
                "`{text}` is no Spark version: give one from 1.4 to {}",
                Self::NEWEST
            ))),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().filter(|&&part| part != LAST).map(u16::to_string).collect();
        out.write_str(&parts.join("."))
    }
}

impl serde::Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions_as_vendors_write_them() {
        for (text, read) in
            [("3.0.1-amzn-0", "3.0.1"), ("3.1.1.119", "3.1.1"), ("2.4", "2.4"), ("3.5.x", "3.5")]
        {
            assert_eq!(text.parse::<Version>().unwrap().to_string(), read);
        }
        assert!("2.2".parse::<Version>().is_ok_and(|version| !version.has_status_store()));
        for text in ["", "latest", "1.3.1", "43"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
