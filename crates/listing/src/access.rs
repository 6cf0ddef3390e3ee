//! Spark's view rules, in one place.

use std::sync::Arc;

use model::Summary;

use crate::Snapshot;

/// `spark.history.ui.admin.acls` and its `.groups`.
#[derive(Clone, Debug, Default)]
pub struct Admins {
    pub users: Vec<String>,
    pub groups: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Viewer {
    /// An administrator, or anybody while access control is off.
    Unrestricted,
    User {
        name: String,
        groups: Vec<String>,
    },
}

impl Viewer {
    pub fn new(name: String, groups: Vec<String>, admins: &Admins) -> Self {
        if names(&admins.users, &admins.groups, &name, &groups) {
            return Self::Unrestricted;
        }
        Self::User { name, groups }
    }

    pub fn may_view(&self, summary: &Summary) -> bool {
        let Self::User { name, groups } = self else { return true };
        let acls = &summary.acls;
        *name == summary.user
            || names(&acls.view_users, &acls.view_groups, name, groups)
            || names(&acls.admin_users, &acls.admin_groups, name, groups)
    }

    /// A file that was passed over has no owner that we know of, so only administrators see it.
    pub fn share_of(&self, all: Arc<Snapshot>) -> Arc<Snapshot> {
        if *self == Self::Unrestricted {
            return all;
        }
        let visible =
            all.applications.iter().filter_map(|app| app.filter(|entry| self.may_view(&entry.summary)));
        Arc::new(Snapshot {
            applications: visible.collect(),
            passed_over: Vec::new(),
            outages: all.outages.clone(),
            directories: all.directories.clone(),
            first_scan: all.first_scan,
        })
    }
}

/// Whether these lists name the user or one of their groups.
fn names(listed_users: &[String], listed_groups: &[String], user: &str, groups: &[String]) -> bool {
    listed_users.iter().any(|listed| listed == "*" || listed == user)
        || listed_groups.iter().any(|listed| listed == "*" || groups.contains(listed))
}
