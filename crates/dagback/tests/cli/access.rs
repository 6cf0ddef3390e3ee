//! Walks every route as an owner, a stranger and nobody, over logs full of passwords and markup.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use web::{Handler, Route};
use xtask::samples::{self, small};
use xtask::served::{Reply, Server, eventually};

use crate::serve::{folder_of, path};
use crate::support::serve;

const PASSWORD: &str = "hunter2";
const MARKUP: &str = "\" onx=\"1'><x-mark>&amp;</script>";
/// In the name of each of the owner's applications.
const PRIVATE: &str = "private-name";
/// Enough for most routes to find something.
const QUERY: &str = "?id=0&attempt=0&job=0&poolname=default&details=true&withSummaries=true";

fn guarded(logs: &TempDir, more: &[&str]) -> Server {
    let access = ["--user-header", "X-User", "--groups-header", "X-Groups"];
    serve([path(logs), "--conf", "spark.history.ui.acls.enable=true"].iter().chain(&access).chain(more))
}

/// Adds markup to every string that is free text.
fn mark(value: &mut Value, key: &str) {
    const FIXED: [&str; 8] =
        ["Event", "Reason", "Result", "Locality", "DeterministicLevel", "metricType", "User", "App ID"];
    match value {
        Value::String(text) if key == "Scope" => {
            let mut scope: Value = serde_json::from_str(text).unwrap();
            mark(&mut scope, "");
            *text = scope.to_string();
        }
        Value::String(text)
            if FIXED.contains(&key) || text.starts_with("internal.") || text.parse::<f64>().is_ok() => {}
        Value::String(text) => text.push_str(MARKUP),
        Value::Array(items) => items.iter_mut().for_each(|item| mark(item, key)),
        Value::Object(members) => members.iter_mut().for_each(|(key, member)| mark(member, key)),
        _ => {}
    }
}

/// A fixture's beginning, and the first few of each kind of event after that, as the log of `owner`.
fn hostile(fixture: &str, id: &str) -> String {
    let (text, mut seen) = (samples::renamed(fixture, id), HashMap::new());
    let mut is_early = |line: &str| {
        let kind = (line.split(',').next().unwrap().to_owned(), line.contains("Exception"));
        *seen.entry(kind).and_modify(|count| *count += 1).or_insert(1) <= 4
    };
    let lines = text.lines().enumerate().filter(|&(number, line)| is_early(line) || number < 30);
    let rewrite = |(_, line): (usize, &str)| {
        let mut event: Value = serde_json::from_str(line).unwrap();
        mark(&mut event, "");
        for holder in
            ["Spark Properties", "Hadoop Properties", "System Properties", "Properties", "modifiedConfigs"]
        {
            if let Some(settings) = event.get_mut(holder).and_then(Value::as_object_mut) {
                settings.insert("spark.db.PASSWORD".into(), PASSWORD.into());
                settings.insert("spark.db.url".into(), format!("jdbc:x?password={PASSWORD}").into());
                settings.insert(format!("spark.key{MARKUP}"), "value".into());
            }
        }
        if event.get("App ID").is_some() {
            event["App ID"] = format!("{id}{MARKUP}").into();
            (event["App Name"], event["User"]) = (format!("{PRIVATE}{MARKUP}").into(), "owner".into());
        }
        if let Some(executor) = event.get_mut("Executor Info") {
            executor["Log Urls"] =
                json!({ "stdout": "javascript:alert(1)", "stderr": format!("http://host/{MARKUP}") });
        }
        format!("{event}\n")
    };
    lines.map(rewrite).collect()
}

fn address(route: &Route, id: &str) -> String {
    let fill = |part: &str| match part {
        "{app}" => web::encode(&format!("{id}{MARKUP}")),
        _ if part.starts_with('{') => "0".to_owned(),
        _ => part.to_owned(),
    };
    route.path.split('/').map(fill).collect::<Vec<_>>().join("/") + QUERY
}

/// The body, or for a zip the text of the logs in it.
fn content(reply: &Reply) -> String {
    if !reply.body.starts_with(b"PK") {
        return reply.text();
    }
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("download.zip"), &reply.body).unwrap();
    let (mut text, mut buffer) = (String::new(), Vec::new());
    for log in logs::find_logs(&logs::Location::local(folder.path()).unwrap()).unwrap().logs {
        let mut reader = logs::Reader::new(&log);
        while reader.next(&mut buffer).unwrap().is_some() {
            text += str::from_utf8(&buffer).unwrap();
        }
    }
    assert!(text.contains(PRIVATE));
    text
}

fn is_harmless(address: &str, reply: &Reply) {
    let (text, kind) = (content(reply), reply.header("content-type"));
    assert!(reply.status != 500 && !text.contains(PASSWORD), "{address}: {} {text}", reply.status);
    assert_eq!(reply.header("x-content-type-options"), "nosniff", "{address}");
    let policy = reply.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("script-src 'unsafe"), "{address}");
    if kind.contains("html") || kind.contains("svg") {
        for tag in text.split('<').skip(1).map(|rest| rest.split('>').next().unwrap()) {
            let is_injected =
                tag.starts_with("x-mark") || tag.contains("\" onx=\"") || tag.contains("href=\"javascript");
            let is_inline_script = tag.starts_with("script") && !tag.contains(" src=");
            assert!(!is_injected && !is_inline_script, "{address}: <{tag}>");
        }
    }
}

#[test]
fn every_route_checks_who_is_asking_and_leaks_nothing() {
    let logs = folder_of(&[]);
    fs::write(logs.path().join("own"), small("own").replace("\"User\":\"root\"", "\"User\":\"stranger\""))
        .unwrap();
    let server = guarded(&logs, &[]);
    let ask = |user: &str, address: &str| {
        server.get_with(address, &[("x-user", user)][..usize::from(!user.is_empty())])
    };
    let lists = || server::routes().filter(|route| matches!(route.handler, Handler::Listing(_)));
    let strangers_view =
        || lists().map(|route| ask("stranger", &address(route, "")).text()).collect::<Vec<_>>();
    server.wait_until_idle();
    let before = strangers_view();

    let ids = ["cluster-4.3.0.zstd", "features-4.3.0.zstd", "sql-4.3.0.zstd", "mixed-2.2.3.zstd"];
    ids.iter().for_each(|id| fs::write(logs.path().join(format!("{id}<x-mark>")), hostile(id, id)).unwrap());
    fs::write(logs.path().join(format!("{PRIVATE}<x-mark>.txt")), "no log").unwrap();
    eventually("all are listed", || (server.metric("dagback_logs") == 1 + ids.len() as u64).then_some(()));
    server.wait_until_idle();
    assert!(strangers_view() == before, "no list or figure tells a stranger that there is more");

    let mut answered = BTreeSet::new();
    for route in server::routes() {
        let is_of_application = route.path.contains("{app}");
        assert_eq!(
            is_of_application,
            matches!(route.handler, Handler::Attempts(_) | Handler::Application(_))
        );
        for id in &ids[..if is_of_application { ids.len() } else { 1 }] {
            let address = address(route, id);
            let [owner, stranger, nobody] = ["owner", "stranger", ""].map(|user| ask(user, &address));
            [&owner, &stranger, &nobody].iter().for_each(|reply| is_harmless(&address, reply));
            assert!(!stranger.text().contains(PRIVATE) && !nobody.text().contains(PRIVATE), "{address}");
            assert!(nobody.status == 403 || route.path.starts_with("/static/"), "{address}");
            assert!(owner.status != 403 && (stranger.status == 403) == is_of_application, "{address}");
            answered.extend((owner.status == 200).then_some(route.path));
        }
    }
    assert!(answered.len() * 3 > server::routes().count() * 2, "the walk saw too little: {answered:?}");
    assert!(ask("owner", "/").text().contains(PRIVATE));
    assert!(!server.text("/metrics").contains(PRIVATE));
}

#[test]
fn sparks_view_admin_and_group_rules_apply() {
    let logs = folder_of(&[]);
    let write = |id: &str, acls: &str| {
        let log = small(id).replace("\"Spark Properties\":{", &format!("\"Spark Properties\":{{{acls}"));
        fs::write(logs.path().join(id), log).unwrap();
    };
    write("closed", "");
    write("users", r#""spark.ui.view.acls":"ann, bob","spark.admin.acls":"cy","#);
    write("groups", r#""spark.ui.view.acls.groups":"data","spark.admin.acls.groups":"infra","#);
    write("open", r#""spark.ui.view.acls":"*","spark.acls.enable":"false","#);
    fs::write(logs.path().join("notes.txt"), "no log").unwrap();
    let admins =
        ["--conf", "spark.history.ui.admin.acls=boss", "--conf", "spark.history.ui.admin.acls.groups=ops"];
    let server = guarded(&logs, &admins);
    let all = ["users", "open", "groups", "closed"];
    for (user, groups, expected, is_admin) in [
        ("root", "", &all[..], false),
        ("boss", "", &all, true),
        ("eve", "x, ops", &all, true),
        ("bob", "", &["users", "open"], false),
        ("cy", "infra", &["users", "open", "groups"], false),
        ("eve", "data", &["open", "groups"], false),
        ("*", "*", &["open"], false),
        ("data", "ann", &["open"], false),
    ] {
        let ask = |path: &str| server.get_with(path, &[("x-user", user), ("x-groups", groups)]);
        let list: Vec<Value> = serde_json::from_slice(&ask("/api/v1/applications").body).unwrap();
        assert_eq!(list.iter().map(|app| &app["id"]).collect::<Vec<_>>(), expected, "{user} of {groups}");
        for id in all {
            let status = ask(&format!("/api/v1/applications/{id}/jobs?doAs=boss")).status;
            assert_eq!(status, if expected.contains(&id) { 200 } else { 403 }, "{user} of {groups}: {id}");
        }
        assert_eq!(ask("/api/v1/anomalies").text().contains("notes.txt"), is_admin);
    }
    for headers in
        [&[][..], &[("x-user", " ")], &[("x-user", "boss"), ("x-user", "eve")], &[("x-groups", "ops")]]
    {
        assert_eq!(server.get_with("/api/v1/applications/open/jobs", headers).status, 403, "{headers:?}");
    }
}

#[test]
fn an_attempt_of_another_user_is_neither_shown_nor_downloaded() {
    let logs = folder_of(&[]);
    for (attempt, user) in [("1", "ann"), ("2", "bob")] {
        let start = format!("\"App Attempt ID\":\"{attempt}\",\"User\":\"{user}\"");
        let log = small("app")
            .replace("\"User\":\"root\"", &start)
            .replace("\"figure\"", &format!("\"{PRIVATE} of {user}\""));
        fs::write(logs.path().join(format!("app_{attempt}")), log).unwrap();
    }
    let server = guarded(&logs, &[]);
    let ask = |path: &str| server.get_with(&format!("/api/v1/applications{path}"), &[("x-user", "bob")]);
    for path in ["", "/app", "/app/logs"] {
        let text = content(&ask(path));
        assert!(text.contains("of bob") && !text.contains("of ann"), "{path}");
    }
    assert_eq!(
        ["/app/1", "/app/1/jobs", "/app/1/logs", "/app/2/jobs"].map(|path| ask(path).status),
        [403, 403, 403, 200]
    );
}

#[test]
fn headers_count_only_from_a_trusted_proxy() {
    let logs = folder_of(&["app"]);
    let status =
        |more: &[&str]| guarded(&logs, more).get_with("/api/v1/applications", &[("x-user", "root")]).status;
    assert_eq!(status(&["--trusted-proxy", "192.0.2.0/24"]), 403);
    assert_eq!(status(&["--trusted-proxy", "192.0.2.0/24", "--trusted-proxy", "127.0.0.1"]), 200);

    let signed_in =
        serve([path(&logs), "--user-header", "X-User", "--conf", "spark.ui.filters=org.example.Auth"]);
    assert!(signed_in.url.starts_with("http://127.0.0.1:"));
    assert_eq!(signed_in.get("/api/v1/applications/app/jobs").status, 403);
    assert_eq!(signed_in.get_with("/api/v1/applications/app/jobs", &[("x-user", "anyone")]).status, 200);
}
