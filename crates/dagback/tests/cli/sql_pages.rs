//! The SQL, streaming, Connect, executors, storage and environment pages. The figures expected of the
//! fixtures are those of Spark's own REST API.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Server, fixture, serve};

const SQL_EVENT: &str = "org.apache.spark.sql.execution.ui.SparkListener";

/// A server with one application.
struct Site {
    server: Server,
    base: String,
    _folder: Option<TempDir>,
}

impl Site {
    fn of_fixture(name: &str) -> Self {
        let server = serve([fixture("logs").join(name)]);
        Self { base: format!("/history/{}/", server.applications()[0]), server, _folder: None }
    }

    fn of_events(events: &[String]) -> Self {
        let start =
            json!({"Event": "SparkListenerApplicationStart", "App Name": "a", "App ID": "a", "Timestamp": 1});
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("a"), format!("{start}\n{}\n", events.join("\n"))).unwrap();
        Self { server: serve([folder.path()]), base: "/history/a/".to_owned(), _folder: Some(folder) }
    }

    /// `path` is a link from a page, or is under the application.
    fn page(&self, path: &str) -> String {
        let base = if path.starts_with('/') { "" } else { &self.base };
        self.server.text(&format!("{base}{}", path.split('#').next().unwrap()))
    }

    fn missing(&self, path: &str) -> String {
        let reply = self.server.get(&format!("{}{path}", self.base));
        assert_eq!(reply.status, 404, "{path}");
        reply.text()
    }
}

/// The words of some markup, with a space for each tag.
fn words(markup: &str) -> String {
    let texts = markup.split('<').filter_map(|piece| Some(piece.split_once('>')?.1));
    texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// From the element with this id to the first `end` after it.
fn part<'a>(page: &'a str, id: &str, end: &str) -> &'a str {
    let at = page.find(&format!("id=\"{id}\"")).unwrap_or_else(|| panic!("no {id} in {page}"));
    let rest = &page[page[..at].rfind('<').unwrap()..];
    &rest[..rest.find(end).unwrap()]
}

fn rows(page: &str, table: &str) -> Vec<String> {
    let body = part(page, table, "</section>").split_once("<tbody>").map_or("", |(_, body)| body);
    body.split("</tbody>").next().unwrap().split_terminator("</tr>").map(words).collect()
}

fn link_with(markup: &str, wanted: &str) -> String {
    let mut links = markup.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    links
        .find(|link| link.contains(wanted))
        .unwrap_or_else(|| panic!("no {wanted} in {markup}"))
        .replace("&amp;", "&")
}

fn assert_holds(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in {text}");
}

fn operator(name: &str, children: &[Value], metrics: &[(&str, i64)]) -> Value {
    let metric =
        |&(name, id): &(&str, i64)| json!({"name": name, "accumulatorId": id, "metricType": "timing"});
    let metrics: Vec<_> = metrics.iter().map(metric).collect();
    json!({"nodeName": name, "simpleString": name, "children": children, "metrics": metrics})
}

fn query_start(plan: &str, text: &str) -> String {
    let event = json!({"Event": format!("{SQL_EVENT}SQLExecutionStart"), "executionId": 0, "description": "q",
        "physicalPlanDescription": text, "sparkPlanInfo": "PLAN", "time": 2});
    event.to_string().replace("\"PLAN\"", plan)
}

#[test]
fn a_plan_is_coloured_by_cost_and_leads_to_stages_and_metrics() {
    let site = Site::of_fixture("sql-4.3.0.zstd");
    let page = site.page("SQL/execution/?id=2");
    let costliest = part(&page, "operator-16", "</g>");
    assert_holds(costliest, "hot");
    assert_holds(&words(costliest), "WholeStageCodegen (2) 867 ms duration Stage 1");
    assert_holds(&words(&site.page(&link_with(costliest, "stages/stage"))), "Stage 1");
    assert_holds(&words(part(&page, "operator-17", "</g>")), "776 rows");
    assert_eq!(rows(&page, "operators")[0], "16 WholeStageCodegen (2) 867 ms 1");
    assert_eq!(rows(&page, "job").len(), 6);
    assert_holds(part(&page, "dag", "</section>"), "<svg");

    let selected = site.page(&link_with(costliest, "operator=16"));
    assert_eq!(rows(&selected, "metric"), ["duration 867 ms 18 ms 39 ms 340 ms Stage 1.0 , task 3"]);

    let initial = site.page(&link_with(&page, "plan=initial"));
    assert!(page.contains("isFinalPlan=true") && !initial.contains("isFinalPlan=true"));
    assert!(!part(&initial, "plan", "</section>").contains("AQEShuffleRead"));
    assert_holds(&site.page(&link_with(&page, "format=txt")), "== Final Plan ==");
    assert!(site.page(&link_with(&page, "format=dot")).starts_with("digraph"));

    assert_holds(&site.missing("SQL/execution/?id=90"), "0–89");
    assert_holds(&site.missing("SQL/execution/?id=2&operator=27"), "0–26");
}

#[test]
fn a_failed_query_shows_its_cause_and_the_stage_of_its_code() {
    let site = Site::of_fixture("sql-4.3.0.zstd");
    let failed = rows(&site.page("SQL/?query.status=failed&query.sort=Query"), "query");
    assert_eq!(failed.iter().map(|row| &row[..2]).collect::<Vec<_>>(), ["29", "59", "89"]);
    assert_holds(&failed[0], "[USER_RAISED_EXCEPTION]");
    let page = site.page("SQL/execution/?id=29");
    assert_holds(&words(part(&page, "operator-9", "</g>")), "WholeStageCodegen (2) Stage 127");
}

#[test]
fn time_that_two_operators_both_report_is_counted_once() {
    let sort =
        operator("WholeStageCodegen (1)", &[operator("Sort", &[], &[("sort time", 1)])], &[("duration", 2)]);
    let scan = operator("PhotonScan", &[], &[("cumulative time", 3), ("exclusive time", 4)]);
    let inputs = [sort, scan].map(|input| operator("InputAdapter", &[input], &[]));
    let plan = operator("WholeStageCodegen (2)", &[operator("Join", &inputs, &[])], &[("duration", 5)]);
    let values = json!({"Event": format!("{SQL_EVENT}DriverAccumUpdates"), "executionId": 0,
        "accumUpdates": [[1, 20], [2, 910], [3, 800], [4, 30], [5, 900]]});
    let site = Site::of_events(&[query_start(&plan.to_string(), ""), values.to_string()]);
    let costs = ["0 WholeStageCodegen (2) 900 ms", "4 PhotonScan 30 ms", "3 Sort 20 ms"];
    assert_eq!(rows(&site.page("SQL/execution/?id=0"), "operators")[..3], costs);
}

#[test]
fn a_huge_plan_is_shown_in_parts_and_downloaded_whole() {
    let link = operator("Sample", &[json!("CHILD")], &[]).to_string();
    let (before, after) = link.split_once("\"CHILD\"").unwrap();
    let plan = format!("{}{}{}", before.repeat(3000), operator("Range", &[], &[]), after.repeat(3000));
    let text = "\"".repeat(1_000_000);
    let site = Site::of_events(&[query_start(&plan, &text)]);
    let page = site.page("SQL/execution/?id=0");
    assert!(page.len() < 2_000_000, "{} bytes", page.len());
    assert_holds(&page, "2,601 more operators");
    assert_holds(&site.page(&link_with(&page, "near=400")), "id=\"operator-799\"");
    assert_holds(&words(part(&site.page("SQL/execution/?id=0&near=3000"), "operator-3000", "</g>")), "Range");
    assert_holds(&site.page(&link_with(&page, "format=svg")), "id=\"operator-3000\"");
    assert!(site.page(&link_with(&page, "format=txt")) == text);
}

#[test]
fn streaming_runs_and_connect_sessions_lead_to_their_work() {
    let site = Site::of_fixture("features-4.3.0.zstd");
    let runs = site.page("StreamingQuery/");
    assert_holds(&rows(&runs, "run")[0], "per_second");
    let statistics = site.page(&link_with(&runs, "statistics"));
    assert_eq!(rows(&statistics, "batch").iter().map(|row| &row[..1]).collect::<String>(), "3210");
    assert_holds(part(&statistics, "steps", "</section>"), "addBatch");
    assert_holds(&site.missing("StreamingQuery/statistics/?id=x"), "no streaming run x");

    let batch = site.page("SQL/execution/?id=5");
    assert_eq!(rows(&batch, "query").iter().map(|row| &row[..1]).collect::<String>(), "76");
    assert_eq!(rows(&batch, "setting").len(), 7);

    let session = site.page(&link_with(&site.page("connect/"), "session/"));
    assert_holds(&rows(&session, "operation")[0], "range(9) Closed");
    assert_holds(&site.page(&link_with(&session, "SQL/execution")), "count at Workloads.java");
    assert_holds(&site.missing("connect/session/?id=s2"), "The log has s1.");
}

#[test]
fn executors_and_their_blocks_are_listed() {
    let site = Site::of_fixture("cluster-4.3.0.zstd");
    let executors = rows(&site.page("executors/"), "executor");
    assert_eq!(
        executors.iter().map(|row| row.split(' ').next().unwrap()).collect::<Vec<_>>(),
        ["driver", "0", "1"]
    );
    let removed = site.page("executors/?status=removed");
    assert_eq!(rows(&removed, "executor").len(), 1);
    assert_holds(&rows(&removed, "executor")[0], "Command exited with code 1");
    assert!(link_with(&removed, "logType=stderr").starts_with("http://"));

    let rdd = site.page(&link_with(&site.page("storage/"), "rdd/"));
    assert_eq!(rows(&rdd, "block")[3], "3 rdd_1_3 1 376 B");
    assert_holds(&site.missing("storage/rdd/?id=0"), "The log has 1.");
    assert_holds(&Site::of_fixture("mixed-2.2.3.zstd").page("storage/"), "logBlockUpdates.enabled=true");
}

#[test]
fn the_environment_is_searched_as_one_and_exported_as_properties() {
    let long = "x".repeat(5000);
    let environment = json!({"Event": "SparkListenerEnvironmentUpdate",
        "Spark Properties": {"spark.a b": "one\nspark.b=c:\\two", "spark.password": "hunter2"},
        "Hadoop Properties": {"fs.two": long}});
    let site = Site::of_events(&[environment.to_string()]);
    assert_eq!(rows(&site.page("environment/?property.search=TWO"), "property").len(), 2);
    assert_holds(&rows(&site.page("environment/?section=Hadoop"), "property")[0], &long);
    let exported = "spark.a\\ b=one\\u000aspark.b=c:\\\\two\nspark.password=*********(redacted)\n";
    assert_eq!(site.page("environment/?format=conf"), exported);
}
