//! The events that make an application's row in the list.

use events::{Event, Properties};
use model::{Acls, Summary};

#[derive(Clone, Default)]
pub struct Header {
    summary: Summary,
    pub started: bool,
    pub has_environment: bool,
}

impl Header {
    /// Whether an event of this name is worth decoding.
    pub fn reads(name: &str) -> bool {
        let of_application = ["ApplicationStart", "ApplicationEnd", "EnvironmentUpdate", "LogStart"];
        name == "DBCEventLoggingListenerMetadata"
            || name.strip_prefix("SparkListener").is_some_and(|rest| of_application.contains(&rest))
    }

    pub fn observe(&mut self, event: &Event<'_>) {
        let summary = &mut self.summary;
        match event {
            Event::LogStart(start) => {
                summary.spark_version = start.spark_version.to_string();
                summary.version_from_vendor = false;
            }
            Event::DatabricksLogStart(start) if summary.spark_version.is_empty() => {
                summary.spark_version = start.spark_version.to_string();
                summary.version_from_vendor = true;
            }
            // Only the first counts, so that the row is the same whether the log's head or all of it is read.
            Event::ApplicationStart(start) if !self.started => {
                self.started = true;
                summary.id = start.id.as_deref().unwrap_or_default().to_owned();
                summary.attempt = start.attempt_id.as_deref().map(str::to_owned);
                summary.name = start.name.to_string();
                summary.user = start.user.to_string();
                summary.started = start.time;
            }
            Event::ApplicationEnd(end) => {
                summary.ended = Some(end.time);
                summary.exit_code = end.exit_code;
            }
            Event::EnvironmentUpdate(environment) if !self.has_environment => {
                self.has_environment = true;
                summary.acls = acls(&environment.spark);
            }
            _ => {}
        }
    }

    pub fn has_ended(&self) -> bool {
        self.summary.ended.is_some()
    }

    /// `log_name` stands in for an id or a name that the log does not give.
    pub fn finish(mut self, log_name: &str) -> Summary {
        if self.summary.id.is_empty() {
            self.summary.id = log_name.to_owned();
        }
        if !self.started {
            self.summary.name = log_name.to_owned();
        }
        self.summary
    }
}

fn acls(properties: &Properties<'_>) -> Acls {
    let list = |key| {
        let names = properties.get(key).unwrap_or_default().split(',').map(str::trim);
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
    };
    Acls {
        view_users: list("spark.ui.view.acls"),
        view_groups: list("spark.ui.view.acls.groups"),
        admin_users: list("spark.admin.acls"),
        admin_groups: list("spark.admin.acls.groups"),
    }
}
