//! The pages in real Chromium.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;

use serde_json::json;
use xtask::browser::Browser;

use crate::support::{fixture, serve};

const DRAWING_WIDTH: &str = "document.querySelector('.viewport > svg').getBoundingClientRect().width";
const PANNED: &str = "document.querySelector('.viewport').scrollLeft";

#[test]
fn a_job_unfolds_in_place_and_its_links_lead_on() {
    let server = serve([fixture("logs/iterative-2.2.3.zstd")]);
    let browser = Browser::start();
    browser.open(&format!("{}/history/{}/jobs/job/?id=70", server.url, server.applications()[0]));
    browser.wait_for("document.querySelector('#dag')?.textContent.includes('69 skipped stages')");
    browser.evaluate("window.sameDocument = true");

    let shows_rdd = "document.querySelector('#dag').textContent.includes('[140]')";
    assert_eq!(browser.evaluate(shows_rdd), false);
    browser.click("#stage-2624 a[href*='dag='] text");
    browser.wait_for(shows_rdd);
    browser.back();
    browser.wait_for(&format!("!{shows_rdd}"));
    browser.click("#dag a[href*='dag=s'] text");
    browser.wait_for("document.querySelectorAll('#dag g[id^=stage-]').length === 72");
    assert_eq!(browser.evaluate("window.sameDocument"), true);

    let number = |expression| browser.evaluate(expression).as_f64().unwrap();
    let width = number(DRAWING_WIDTH);
    browser.type_into(".viewport", "+");
    assert!((number(DRAWING_WIDTH) / width - 1.25).abs() < 0.01);
    let left = number(PANNED);
    browser.drag(".viewport", 100);
    assert!((left - number(PANNED) - 100.0).abs() < 2.0, "from {left} to {}", number(PANNED));

    browser.type_into("#stage input[type=search]", "2600\n");
    browser.wait_for("document.querySelectorAll('#stage tbody tr').length === 1");
    browser.click("#stage-2624 a[href*='id=2553'] text");
    browser.wait_for("document.querySelector('h1')?.textContent === 'Stage 2553'");

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.evaluate(background);
    browser.click("[data-do=theme]");
    browser.open(&server.url);
    assert_ne!(browser.evaluate(background), light);
    assert_eq!(json!(browser.complaints()), json!([]));
}

#[test]
fn a_large_plan_has_a_map_that_moves_it() {
    let server = serve([fixture("logs/sql-4.3.0.zstd")]);
    let app = &server.applications()[0];
    let queries = server.json(&format!("/api/v1/applications/{app}/sql?planDescription=false"));
    let size = |query: &&serde_json::Value| query["nodes"].as_array().unwrap().len();
    let largest = &queries.as_array().unwrap().iter().max_by_key(size).unwrap()["id"];
    let browser = Browser::start();
    browser.open(&format!("{}/history/{app}/SQL/execution/?id={largest}", server.url));
    let has_map = "!document.querySelector('.map').hidden";
    browser.type_into(".viewport", "++++++++");
    browser.wait_for(has_map);
    let boxes =
        |within| browser.evaluate(&format!("document.querySelectorAll('#plan {within} g > rect').length"));
    assert_eq!(boxes(".map"), boxes(".viewport"));

    browser.click(".map > svg");
    browser.wait_for(
        "[document.querySelector('.viewport')].every(it =>
            Math.abs(2 * it.scrollTop + it.clientHeight - it.scrollHeight) < it.scrollHeight / 20)",
    );
    browser.type_into(".viewport", "0");
    assert_eq!((browser.evaluate(has_map), json!(browser.complaints())), (json!(false), json!([])));
}

/// What a person would see as broken.
const FLAWS: &str = "[
    ...(document.documentElement.scrollWidth > innerWidth ? ['the page is wider than the window'] : []),
    ...performance.getEntriesByType('resource').map(file => file.name).filter(url => !url.startsWith(location.origin)),
    ...[...document.querySelectorAll('.graph g:has(> rect) text')].filter(text => {
        const [line, box] = [text.getBBox(), text.closest('g').querySelector('rect').getBBox()];
        return line.x < box.x || line.x + line.width > box.x + box.width;
    }).map(text => `sticks out of its box: ${text.textContent}`),
]";

#[test]
fn every_page_opens_with_no_complaint() {
    let logs = ["figure-2.2.3", "sql-4.3.0", "features-4.3.0", "cluster-4.3.0"];
    let server = serve(logs.map(|log| fixture(&format!("logs/{log}.zstd"))));
    server.wait_until_idle();
    let applications = server.applications();
    let browser = Browser::start();

    // Each path once, with the parameters of the first link to it. Forms lead to the last two.
    let report = format!("http://spark:18080/history/{}/jobs/job/?id=0", applications[0]);
    let mut pending = vec![
        "/".to_owned(),
        format!("/history/{}/retention/compare/", applications[0]),
        format!("/retention/why/?address={}", web::encode(&report)),
    ];
    let path_of = |address: &str| address.split(['?', '#']).next().unwrap().to_owned();
    let mut seen: BTreeSet<_> = pending.iter().map(|address| path_of(address)).collect();
    while let Some(address) = pending.pop() {
        browser.open(&format!("{}{address}", server.url));
        assert_eq!(
            (json!(browser.complaints()), browser.evaluate(FLAWS)),
            (json!([]), json!([])),
            "{address}"
        );
        let links = browser
            .evaluate("[...document.querySelectorAll('a[href^=\"/\"]')].map(a => a.getAttribute('href'))");
        for link in links.as_array().unwrap().iter().map(|link| link.as_str().unwrap()) {
            if !link.starts_with("/api/") && seen.insert(path_of(link)) {
                pending.push(link.to_owned());
            }
        }
    }

    // These two only redirect, or are loaded by every page.
    for route in
        pages::ROUTES.iter().filter(|route| !["/history/{app}/", "/static/{name}"].contains(&route.path))
    {
        let was_seen = applications.iter().any(|app| seen.contains(&route.path.replace("{app}", app)));
        assert!(was_seen, "no link leads to {}", route.path);
    }
}

#[test]
fn a_growing_log_refreshes_its_page_and_the_reader_keeps_their_place() {
    let log = zstd::decode_all(&fs::read(fixture("logs/mixed-4.3.0.zstd")).unwrap()[..]).unwrap();
    let (first, rest) = log.split_at(log.len() * 3 / 4);
    let folder = tempfile::tempdir().unwrap();
    let mut file = fs::File::create(folder.path().join("app.inprogress")).unwrap();
    file.write_all(first).unwrap();
    let server = serve([folder.path()]);
    let browser = Browser::start();
    browser.open(&format!("{}/history/{}/jobs/?job.sort=Job", server.url, server.applications()[0]));
    browser.wait_for("document.querySelector('#job') && document.body.textContent.includes('Incomplete.')");

    browser.evaluate("(scrollTo(0, 700), window.sameDocument = true)");
    let row_top = "document.querySelector('#job tbody tr:nth-child(12)').getBoundingClientRect().top";
    let before = browser.evaluate(row_top);
    file.write_all(rest).unwrap();
    browser.wait_for("document.querySelector('#job .pager')?.textContent.includes('of 67')");
    assert_eq!(browser.evaluate("window.sameDocument"), true);
    let moved = browser.evaluate(&format!("Math.abs({row_top} - {before})"));
    assert!(moved.as_f64().unwrap() < 2.0, "the row moved by {moved}");
    assert_eq!(json!(browser.complaints()), json!([]));
}
