//! The environment and the resource profiles.

use std::collections::BTreeMap;

use events::{EnvironmentUpdate, ResourceProfileAdded};
use model::{Environment, ExecutorRequest, Pairs, ResourceProfile};

use crate::redact::Redactor;
use crate::texts::sorted;

#[derive(Clone, Default)]
pub struct Settings {
    pub spark_properties: Pairs,
    pub environment: Environment,
    pub profiles: BTreeMap<i32, ResourceProfile>,
    cpus_per_task: Option<f64>,
}

impl Settings {
    pub fn update(&mut self, update: &EnvironmentUpdate<'_>, redactor: &mut Redactor) {
        redactor.learn(&update.spark);
        let cpus = update.spark.get("spark.task.cpus").and_then(|text| text.trim().parse().ok());
        self.cpus_per_task = cpus.or(self.cpus_per_task);
        self.spark_properties = redactor.all(&update.spark);
        let jvm = |key| update.jvm.get(key).map(str::to_owned);
        self.environment = Environment {
            java_version: jvm("Java Version"),
            java_home: jvm("Java Home"),
            scala_version: jvm("Scala Version"),
            hadoop: redactor.all(&update.hadoop),
            system: redactor.all(&update.system),
            metrics: redactor.all(&update.metrics),
            classpath: sorted(&update.classpath),
        };
    }

    pub fn add_profile(&mut self, added: &ResourceProfileAdded<'_>) {
        let executor_requests = added.executor_requests.iter().map(|(_, request)| ExecutorRequest {
            resource: request.resource.to_string(),
            amount: request.amount,
            discovery_script: request.discovery_script.to_string(),
            vendor: request.vendor.to_string(),
        });
        let task_requests =
            added.task_requests.iter().map(|(_, task)| (task.resource.to_string(), task.amount));
        let profile = ResourceProfile {
            id: added.id,
            executor_requests: executor_requests.collect(),
            task_requests: task_requests.collect(),
        };
        self.profiles.insert(added.id, profile);
    }

    /// How many tasks an executor runs at once.
    pub fn task_slots(&self, cores: i64, profile_id: i32) -> i64 {
        let mut requests =
            self.profiles.get(&profile_id).into_iter().flat_map(|profile| &profile.task_requests);
        let of_profile = requests.find(|(resource, _)| resource == "cpus").map(|&(_, amount)| amount);
        let cpus = of_profile.into_iter().chain(self.cpus_per_task).find(|&cpus| cpus > 0.0).unwrap_or(1.0);
        // Spark divides decimals, so 3 cores hold 30 tasks of 0.1.
        (cores as f64 / cpus + 1e-9) as i64
    }
}
