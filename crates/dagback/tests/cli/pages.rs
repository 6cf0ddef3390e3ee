//! The pages of applications, jobs and stages, as HTML.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Server, fixture, serve};

/// A server of one log, and the address of that application's pages.
fn serve_one(log: &str) -> (Server, String) {
    let server = serve([fixture(&format!("logs/{log}.zstd"))]);
    let base = format!("/history/{}", server.applications()[0]);
    (server, base)
}

fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split(end).next().unwrap())
}

fn without_tags(html: &str) -> String {
    format!(">{html}").split('<').map(|part| part.split_once('>').map_or("", |(_, text)| text)).collect()
}

/// The text of one column of a table.
fn column(page: &str, table: &str, title: &str) -> Vec<String> {
    let start = format!("class=\"panel\" id=\"{table}\">");
    let panel = between(page, &start, "</section>").next().unwrap();
    let Some(place) =
        between(panel, "<th ", "</th>").position(|cell| without_tags(&format!("<{cell}")) == title)
    else {
        return Vec::new();
    };
    let cell = |row| between(row, "<td", "</td>").nth(place).map(|cell| without_tags(&format!("<{cell}")));
    between(panel, "<tr>", "</tr>").filter_map(cell).collect()
}

fn assert_has(page: &str, phrase: &str) {
    let text = without_tags(page);
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}

#[test]
fn every_link_keeps_the_prefix_and_leads_to_a_page_with_nothing_inline() {
    let (server, _) = serve_one("cluster-4.3.0");
    let mut pending = vec!["/".to_owned()];
    let mut kinds = BTreeSet::new();
    while let Some(path) = pending.pop() {
        let reply = server.get_with(&path, &[("x-forwarded-context", "/a/proxy")]);
        // Forms are sent blank here, and those that ask why need an address or an id.
        assert_eq!(reply.status, if path.ends_with("/why/") { 400 } else { 200 }, "{path}");
        if !reply.header("content-type").starts_with("text/html") {
            continue;
        }
        let page = reply.text();
        assert!(
            !page.contains(" style=") && !page.contains("<style") && !page.contains("<script>"),
            "{path}"
        );
        for link in
            [" href=\"", " src=\"", " action=\""].into_iter().flat_map(|start| between(&page, start, "\""))
        {
            let link = link.split('#').next().unwrap().replace("&amp;", "&");
            // Executors' logs are the only links to other hosts.
            if link.is_empty() || link.starts_with("http") && link.contains("logType=") {
                continue;
            }
            let inner = link.strip_prefix("/a/proxy").unwrap_or_else(|| panic!("{path} links to {link}"));
            // One address for each page and last parameter.
            let (page, query) = inner.split_once('?').unwrap_or((inner, ""));
            let last = query.rsplit('&').next().unwrap().split('=').next().unwrap();
            if kinds.insert((page.to_owned(), last.to_owned())) && !page.ends_with("/logs") {
                pending.push(inner.to_owned());
            }
        }
    }
    assert!(kinds.len() > 25, "{kinds:?}");
}

#[test]
fn applications_are_filtered_by_name_user_date_and_outcome() {
    let server = serve(
        ["figure-2.2.3", "figure-4.3.0", "deep-3.5.10"].map(|log| fixture(&format!("logs/{log}.zstd"))),
    );
    server.wait_until_idle();
    let versions = |query: &str| column(&server.text(&format!("/?{query}")), "app", "Version");
    assert_eq!(versions("name=FIG"), ["4.3.0", "2.2.3"]);
    assert_eq!(versions("outcome=succeeded&app.sort=Version"), ["2.2.3", "3.5.10", "4.3.0"]);
    assert_eq!(versions("from=2027-01-02&to=2027-01-02&showIncomplete=false").len(), 3);
    for query in ["user=nobody", "from=2027-01-03", "to=2027-01-01", "outcome=failed", "showIncomplete=true"]
    {
        assert_eq!(versions(query), [""; 0], "{query}");
    }
    assert_eq!(server.get("/?from=yesterday").status, 400);
}

#[test]
fn sparks_old_links_work_and_unknown_ids_say_which_exist() {
    let (server, base) = serve_one("iterative-2.2.3");
    assert_eq!(server.get(&base).header("location"), format!("{base}/jobs/"));
    let jobs = |query: &str| column(&server.text(&format!("{base}/jobs/?{query}")), "job", "Job");
    assert_eq!(
        jobs("completedJob.sort=Job+Id&completedJob.desc=false&completedJob.pageSize=2&completedJob.page=3"),
        ["4", "5"]
    );
    assert_eq!(jobs("completedJob.page=2")[0], "19");
    assert_eq!(jobs("job.search=77"), ["77"]);

    for (path, status, phrase) in [
        ("jobs/job/?id=120", 404, "There is no job 120 in this application. The log has 0–119."),
        ("stages/stage/?id=-1&attempt=0", 404, "The log has 0–7379."),
        ("stages/stage/?id=1&attempt=2", 404, "no attempt 2 of stage 1"),
        ("stages/pool/?poolname=x", 404, "The log has: default."),
        ("jobs/job/", 400, "id"),
        ("jobs/job/?id=3&dag=sideways", 400, "dag"),
    ] {
        let reply = server.get(&format!("{base}/{path}"));
        assert_eq!(reply.status, status, "{path}");
        assert_has(&reply.text(), phrase);
    }
}

#[test]
fn a_failed_job_opens_with_its_root_exception_and_counts_only_its_own_attempts() {
    let (server, base) = serve_one("mixed-2.2.3");
    let page = server.text(&format!("{base}/jobs/job/?id=35"));
    assert!(page.contains("<strong>java.lang.IllegalStateException: always fails</strong>"));
    assert_has(&page, "9 × java.lang.IllegalStateException: always fails");
    // Its stages are shared with jobs that ran them before and after it.
    let statuses = column(&page, "stage", "Status");
    let count = |status: &str| statuses.iter().filter(|shown| *shown == status).count();
    assert_eq!([count("Complete"), count("Failed"), count("Skipped")], [17, 1, 0]);
    assert_has(&page, "On the critical pathStage 165");
}

#[test]
fn a_stage_shows_the_tasks_that_the_api_has() {
    let (server, base) = serve_one("figure-4.3.0");
    let page = server.text(&format!("{base}/stages/stage/?id=0&attempt=0&task.sort=Duration&task.desc=true"));
    let api = base.replace("/history/", "/api/v1/applications/");
    let mut tasks = server.json(&format!("{api}/stages/0/0/taskList")).as_array().unwrap().clone();
    tasks.sort_by_key(|task| -task["duration"].as_i64().unwrap());
    assert_eq!(
        column(&page, "task", "Task"),
        tasks.iter().map(|task| task["taskId"].to_string()).collect::<Vec<_>>()
    );
    assert_has(&page, "F [9] (union) is shuffled into CoGroupedRDD [10] (join) in stage 2.");
    assert_has(&page, "of 4 successful tasks");
}

#[test]
fn damage_is_shown_and_huge_text_is_shortened() {
    let log = zstd::decode_all(&fs::read(fixture("logs/figure-4.3.0.zstd")).unwrap()[..]).unwrap();
    let log = String::from_utf8(log).unwrap().replace("count at Workloads", &"<b>".repeat(100_000));
    let mut lines: Vec<_> =
        log.lines().filter(|line| !line.contains("SparkListenerApplicationEnd")).collect();
    lines.insert(6, "not an event");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("app"), lines.join("\n")).unwrap();
    fs::write(folder.path().join("notes.txt"), "shopping").unwrap();
    let server = serve([folder.path()]);
    server.wait_until_idle();
    let base = format!("/history/{}", server.applications()[0]);

    for path in ["jobs/", "jobs/job/?id=0", "stages/", "stages/stage/?id=2&attempt=0"] {
        let page = server.text(&format!("{base}/{path}"));
        assert_has(&page, "Incomplete.");
        assert_has(&page, "Damaged log. It has 1 fault");
        assert!(page.len() < 100_000 && !page.contains("<b>"), "{path}: {} bytes", page.len());
    }
    assert_eq!(column(&server.text(&format!("{base}/log/")), "anomaly", "Line"), ["7"]);
    let problems = server.text("/problems/");
    assert!(column(&problems, "file", "File")[0].ends_with("notes.txt"));
    assert_eq!(column(&problems, "app", "Faults"), ["1"]);
}
