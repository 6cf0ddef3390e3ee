//! The REST API: Spark's `/api/v1`, and dagback's additions beside it.
//!
//! Spark's endpoints answer as Spark 4.3 does with its limits lifted, field for field and mistakes
//! included, because clients compare and parse them. So nothing is added to their answers: whatever is
//! ours has an address of its own. This crate knows nothing of axum, the store or who is asking.

mod anomalies;
mod applications;
mod connect;
mod dag;
mod download;
mod environment;
mod executors;
mod jobs;
mod json;
mod params;
mod retention;
mod sql;
mod stages;
mod storage;
mod streaming;
mod summaries;
mod tasks;

use web::Route;

macro_rules! under_application {
    ($path:literal, $handler:path) => {
        Route::application(concat!("/api/v1/applications/{app}", $path), $handler)
    };
}

pub const ROUTES: &[Route] = &[
    Route::public("/api/v1/version", applications::version),
    Route::listing("/api/v1/applications", applications::list),
    Route::attempts("/api/v1/applications/{app}", applications::one),
    Route::attempts("/api/v1/applications/{app}/logs", download::logs),
    under_application!("/jobs", jobs::list),
    under_application!("/jobs/{job}", jobs::one),
    under_application!("/stages", stages::list),
    under_application!("/stages/{stage}", stages::attempts),
    under_application!("/stages/{stage}/{stage_attempt}", stages::one),
    under_application!("/stages/{stage}/{stage_attempt}/taskSummary", summaries::of_tasks),
    under_application!("/stages/{stage}/{stage_attempt}/taskList", tasks::list),
    under_application!("/executors", executors::active),
    under_application!("/allexecutors", executors::all),
    under_application!("/allmiscellaneousprocess", executors::processes),
    under_application!("/executors/{executor}/threads", executors::threads),
    under_application!("/threads", executors::threads),
    under_application!("/storage/rdd", storage::list),
    under_application!("/storage/rdd/{rdd}", storage::one),
    under_application!("/environment", environment::get),
    under_application!("/sql", sql::list),
    under_application!("/sql/{execution}", sql::one),
    under_application!("/connect/sessions", connect::sessions),
    under_application!("/connect/sessions/{session}", connect::session),
    under_application!("/connect/operations", connect::operations),
    under_application!("/connect/operations/detail", connect::operation),
    under_application!("/streaming/statistics", streaming::no_listener),
    under_application!("/streaming/receivers", streaming::no_listener),
    under_application!("/streaming/batches", streaming::no_listener),
    // Ours.
    under_application!("/jobs/{job}/dag", dag::job),
    under_application!("/stages/{stage}/{stage_attempt}/dag", dag::stage),
    under_application!("/sql/{execution}/dag", dag::query),
    Route::listing("/api/v1/anomalies", anomalies::of_directories),
    under_application!("/anomalies", anomalies::of_application),
    Route::listing("/api/v1/retention", retention::fleet),
    Route::listing("/api/v1/retention/why", retention::why_by_address),
    under_application!("/retention", retention::report),
    under_application!("/retention/why", retention::why),
    under_application!("/retention/compare", retention::compare),
    under_application!("/retention/charts", retention::charts),
    under_application!("/sql/{execution}/metrics", sql::metrics),
    under_application!("/streaming-queries", streaming::queries),
    under_application!("/streaming-queries/{run}", streaming::query),
];
