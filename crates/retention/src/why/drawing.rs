//! Spark sends the whole DAG, and the page still does not show it as it should.

use super::case::Case;
use super::{Cause, Finding};
use crate::Shown;

pub fn find(case: &Case) -> Option<Finding> {
    old_log(case)
}

fn old_log(case: &Case) -> Option<Finding> {
    case.application.rdds.iter().all(|rdd| rdd.parent_ids.is_none()).then(|| {
        let reason = "The log is from before Spark 1.4, which is when logs began to hold each RDD's parents and scope.";
        let shows = format!("{} draws {}'s RDDs with no edges between them.", case.who(), case.subject);
        Finding::certain(Cause::OldLog, reason.into()).showing(Shown::PartialDag, shows)
    })
}
