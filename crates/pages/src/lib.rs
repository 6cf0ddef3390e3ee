//! The HTML pages, at Spark's addresses. They are rendered whole on the server, and work without their
//! one script. This crate knows nothing of axum, sled or Spark's JSON.
//!
//! A page is a function in [`ROUTES`] that fills [`frame`] with parts from [`ui`]. Under the content
//! security policy there is no inline style or script: use the classes in `assets/style.css`.

mod applications;
mod assets;
mod connect;
mod dags;
mod environment;
mod executors;
mod failure;
mod frame;
mod job;
mod jobs;
mod links;
mod problems;
mod retention;
mod spark_paging;
mod sql;
mod stage;
mod stages;
mod storage;
mod streaming;
mod ui;
mod waiting;

use web::Route;

pub use waiting::{error, indexing};

pub const ROUTES: &[Route] = &[
    Route::public("/static/{name}", assets::file),
    Route::listing("/", applications::page),
    Route::listing("/problems/", problems::directories),
    Route::application("/history/{app}/", jobs::redirect),
    Route::application("/history/{app}/jobs/", jobs::page),
    Route::application("/history/{app}/jobs/job/", job::page),
    Route::application("/history/{app}/stages/", stages::page),
    Route::application("/history/{app}/stages/stage/", stage::page),
    Route::application("/history/{app}/stages/pool/", stages::pool),
    Route::application("/history/{app}/SQL/", sql::page),
    Route::application("/history/{app}/SQL/execution/", sql::execution::page),
    Route::application("/history/{app}/SQL/execution/plan/", sql::execution::download),
    Route::application("/history/{app}/StreamingQuery/", streaming::page),
    Route::application("/history/{app}/StreamingQuery/statistics/", streaming::statistics),
    Route::application("/history/{app}/connect/", connect::page),
    Route::application("/history/{app}/connect/session/", connect::session),
    Route::application("/history/{app}/executors/", executors::page),
    Route::application("/history/{app}/storage/", storage::page),
    Route::application("/history/{app}/storage/rdd/", storage::rdd),
    Route::application("/history/{app}/environment/", environment::page),
    Route::listing("/retention/", retention::fleet::page),
    Route::listing("/retention/why/", retention::why::by_address),
    Route::application("/history/{app}/retention/", retention::scenarios::page),
    Route::application("/history/{app}/retention/why/", retention::why::page),
    Route::application("/history/{app}/retention/compare/", retention::compare::page),
    Route::application("/history/{app}/log/", problems::log),
];
