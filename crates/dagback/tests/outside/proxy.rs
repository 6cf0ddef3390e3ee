//! Behind nginx: under a prefix, and as one of several servers.

use std::fs;

use xtask::net::{get, get_json, get_ok};
use xtask::nginx::Nginx;

use crate::files::{FIGURE, FIGURE_ID, text_of};
use crate::support::{Server, serve};

const PREFIX: &str = "/a/history/proxy";

/// Every address that a page names, without those within the page.
fn links(page: &str) -> Vec<String> {
    let values =
        [" href=\"", " src=\"", " action=\""].into_iter().flat_map(|start| page.split(start).skip(1));
    let links = values.map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"));
    links.filter(|link| !link.starts_with(['#', '?']) && !link.starts_with("data:")).collect()
}

fn stays_under_the_prefix(server: &Server, proxying: &str) {
    let relay = proxying.replace("SERVER", &server.url);
    let nginx = Nginx::start(&format!(
        "server {{ listen 80; location {PREFIX}/ {{ proxy_redirect off; {relay} }} }}"
    ))
    .unwrap();
    let base = format!("{}{PREFIX}", nginx.url);
    assert_eq!(get_json(&format!("{base}/api/v1/applications/{FIGURE_ID}/jobs")).unwrap()[0]["jobId"], 0);
    // The second is a redirect, which leads nowhere unless it keeps the prefix.
    for path in ["/", &format!("/history/{FIGURE_ID}"), &format!("/history/{FIGURE_ID}/jobs/job/?id=0")] {
        let mut links = links(&get_ok(&format!("{base}{path}")).unwrap());
        // The download is no text, and has its own tests.
        links.retain(|link| !link.ends_with("/logs"));
        links.sort();
        links.dedup();
        assert!(links.len() > 3, "{path}");
        for link in links {
            assert!(link.starts_with(&format!("{PREFIX}/")), "{path} links to {link}");
            // A form's address alone may lack a parameter.
            assert!([200, 400].contains(&get(&format!("{}{link}", nginx.url)).unwrap().status), "{link}");
        }
    }
}

#[test]
fn a_prefix_from_the_proxys_header_is_kept() {
    let proxying = format!("proxy_pass SERVER/; proxy_set_header X-Forwarded-Context {PREFIX};");
    stays_under_the_prefix(&serve(["fixtures/logs/figure-2.2.3.zstd"]), &proxying);
}

#[test]
fn a_prefix_from_the_settings_is_kept_whether_or_not_the_proxy_strips_it() {
    let server =
        serve(["fixtures/logs/figure-2.2.3.zstd", "--conf", &format!("spark.ui.proxyBase={PREFIX}/")]);
    stays_under_the_prefix(&server, "proxy_pass SERVER/;");
    stays_under_the_prefix(&server, "proxy_pass SERVER;");
}

#[test]
fn two_servers_share_the_work_and_go_on_when_one_is_killed() {
    const APPLICATIONS: u64 = 32;
    let folder = tempfile::TempDir::new().unwrap();
    let log = text_of(FIGURE);
    for index in 0..APPLICATIONS {
        fs::write(
            folder.path().join(format!("app-{index}")),
            log.replace(FIGURE_ID, &format!("app-{index}")),
        )
        .unwrap();
    }
    let [first, second] = [(); 2].map(|()| serve([folder.path().to_str().unwrap(), "--index", "on-demand"]));
    let manual = fs::read_to_string(xtask::in_repository("docs/storage.md")).unwrap();
    let configuration = manual.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let configuration = configuration
        .replace("10.0.0.1:18080", first.url.trim_start_matches("http://"))
        .replace("10.0.0.2:18080", second.url.trim_start_matches("http://"));
    let nginx = Nginx::start(&configuration).unwrap();
    let ask_for_all = || {
        let answers = (0..APPLICATIONS).map(|index| {
            let jobs = get_ok(&format!("{}/api/v1/applications/app-{index}/jobs", nginx.url)).unwrap();
            get_ok(&format!("{}/history/app-{index}/stages/", nginx.url)).unwrap();
            jobs
        });
        (Vec::from_iter(answers), get_json(&format!("{}/api/v1/applications", nginx.url)).unwrap())
    };

    let before = ask_for_all();
    let replays = [&first, &second].map(|server| server.metric("dagback_replays_total"));
    assert!(replays[0] > 0 && replays[1] > 0 && replays[0] + replays[1] == APPLICATIONS, "{replays:?}");
    drop(first);
    assert_eq!(ask_for_all(), before);
    assert_eq!(second.metric("dagback_replays_total"), APPLICATIONS);
}
