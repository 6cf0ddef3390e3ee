//! One attempt's row in the list of applications.

use serde::{Deserialize, Serialize};

/// What the first and last lines of a log tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The log's own name, if it gives no id.
    pub id: String,
    pub attempt: Option<String>,
    pub name: String,
    pub user: String,
    pub started: i64,
    pub ended: Option<i64>,
    pub exit_code: Option<i32>,
    /// Empty if the log does not say.
    pub spark_version: String,
    /// The version came from a vendor's event, which Spark does not read.
    pub version_from_vendor: bool,
    pub acls: Acls,
    /// Known only once the whole log has been replayed.
    pub totals: Option<Totals>,
}

impl Summary {
    pub fn duration(&self) -> Option<i64> {
        Some(self.ended?.saturating_sub(self.started))
    }
}

/// Who may view the application, as its first environment event says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acls {
    pub view_users: Vec<String>,
    pub view_groups: Vec<String>,
    pub admin_users: Vec<String>,
    pub admin_groups: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub jobs: u32,
    pub failed_jobs: u32,
    /// The job that ended last failed, which is the best sign of failure where there is no exit code.
    pub last_job_failed: bool,
    pub stages: u32,
    pub tasks: u64,
    /// Anomalies that mean lost events, and all the others.
    pub damage: u64,
    pub notes: u64,
}
