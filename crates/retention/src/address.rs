//! The address of a page of Spark's UI, as it is pasted from a report.

use crate::{Error, Subject, Ui};

#[derive(Debug, Clone, PartialEq)]
pub struct Address {
    /// A driver's own address names no application.
    pub application: Option<String>,
    pub attempt: Option<String>,
    /// Absent unless it is a job's or a stage's page.
    pub subject: Option<Subject>,
    pub ui: Ui,
}

/// The first segment of each of an application's pages.
const TABS: [&str; 7] = ["jobs", "stages", "storage", "environment", "executors", "SQL", "StreamingQuery"];

impl Address {
    /// Whether a word on the command line is an address, and not a log or an id.
    pub fn looks_like_one(text: &str) -> bool {
        let text = text.trim_start_matches(['<', '"', '\'', ' ']);
        text.starts_with("http://") || text.starts_with("https://") || text.contains("?id=")
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        // Chats and mail wrap an address in brackets, end it with a full stop, and escape its `&`.
        let bare = text.trim().trim_matches(['<', '>', '"', '\'', '(', ')', '.', ',']).replace("&amp;", "&");
        let bare = bare.split('#').next().unwrap_or_default();
        let (path, query) = bare.split_once('?').unwrap_or((bare, ""));
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (root, page) =
            segments.split_at(segments.iter().rposition(|it| TABS.contains(it)).unwrap_or(segments.len()));

        let number = |name: &str| {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
            value.and_then(|value| value.parse().ok())
        };
        let subject = match (page, number("id")) {
            (["jobs", "job"], Some(id)) => Some(Subject::Job(id)),
            (["stages", "stage"], Some(id)) => Some(Subject::Stage { id, attempt: number("attempt") }),
            _ => None,
        };
        // YARN's proxy leads to the driver at /proxy/ID/. A gateway may put either word in its own prefix.
        let marker = root.iter().rposition(|segment| ["history", "proxy"].contains(segment));
        let names = marker.map_or(&[][..], |at| &root[at + 1..]);
        if names.is_empty() && subject.is_none() {
            return Err(Error::BadInput(format!(
                "`{text}` is no address in Spark's UI: paste one like http://host:18080/history/APP/jobs/job/?id=3"
            )));
        }
        let name = |at: usize| {
            names.get(at).map(|name| percent_encoding::percent_decode_str(name).decode_utf8_lossy().into())
        };
        let from_history = marker.is_some_and(|at| root[at] == "history");
        Ok(Self {
            application: name(0),
            attempt: name(1),
            subject,
            ui: if from_history { Ui::History } else { Ui::Live },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_addresses_that_people_paste() {
        let (job, stage) = (Some(Subject::Job(3)), Some(Subject::Stage { id: 4, attempt: Some(1) }));
        for (text, application, attempt, subject, ui) in [
            ("http://h:18080/history/app-1/jobs/job/?id=3", Some("app-1"), None, job, Ui::History),
            ("<https://h/history/app_1/2/jobs/job?id=3#dag>.", Some("app_1"), Some("2"), job, Ui::History),
            (
                "h/a/history/proxy/history/a%20b/stages/stage/?id=4&amp;attempt=1",
                Some("a b"),
                None,
                stage,
                Ui::History,
            ),
            (
                "http://rm:8088/proxy/application_1_2/jobs/job/?id=3",
                Some("application_1_2"),
                None,
                job,
                Ui::Live,
            ),
            ("http://driver:4040/stages/stage/?attempt=1&id=4", None, None, stage, Ui::Live),
            ("http://h/history/app-1/", Some("app-1"), None, None, Ui::History),
        ] {
            let (application, attempt) = (application.map(str::to_owned), attempt.map(str::to_owned));
            assert_eq!(
                Address::parse(text).unwrap(),
                Address { application, attempt, subject, ui },
                "{text}"
            );
        }
        assert!(Address::parse("https://example.com/").is_err());
    }
}
