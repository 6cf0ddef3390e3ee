//! `/environment`. Secrets were redacted before they were stored.

use model::ResourceProfile;
use web::{Opened, Reply, Request, Result};

use crate::json::{self, Json};

pub fn get(_: &Request, opened: &Opened) -> Result<Reply> {
    json::about(opened, |json, app| {
        let environment = app.load(&app.environment)?;
        json.object(|json| {
            json.key("runtime").object(|json| {
                json.maybe("javaVersion", environment.java_version);
                json.maybe("javaHome", environment.java_home);
                json.maybe("scalaVersion", environment.scala_version);
            });
            json.put("sparkProperties", &app.spark_properties);
            json.put("hadoopProperties", environment.hadoop);
            json.put("systemProperties", environment.system);
            json.put("metricsProperties", environment.metrics);
            json.put("classpathEntries", environment.classpath);
            json.key("resourceProfiles").objects(&app.resource_profiles, write_profile);
        });
        Ok(())
    })
}

fn write_profile(json: &mut Json<'_>, profile: &ResourceProfile) {
    json.put("id", profile.id);
    json.key("executorResources").object(|json| {
        for request in &profile.executor_requests {
            json.text_key(&request.resource).object(|json| {
                json.put("resourceName", &request.resource);
                json.put("amount", request.amount);
                json.put("discoveryScript", &request.discovery_script);
                json.put("vendor", &request.vendor);
            });
        }
    });
    json.key("taskResources").object(|json| {
        for (resource, amount) in &profile.task_requests {
            json.text_key(resource).object(|json| {
                json.put("resourceName", resource);
                json.put("amount", amount);
            });
        }
    });
}
