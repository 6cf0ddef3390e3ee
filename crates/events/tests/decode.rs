//! `decode` is held to `decode_plainly` on real lines, and on whatever can be made of them.

use std::path::Path;
use std::sync::LazyLock;

use events::{Error, Event, MAX_PLAN_DEPTH, decode, decode_plainly, repair};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::value::RawValue;

/// Lines that real Spark 2.2 and 4.3 wrote: a few of each length class and kind.
static LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut lines = std::collections::BTreeMap::new();
    for name in ["mixed-2.2.3", "mixed-4.3.0", "sql-4.3.0"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../fixtures/logs/{name}.zstd"));
        let text = String::from_utf8(zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap()).unwrap();
        for line in text.lines().filter(|line| line.len() < 12_000) {
            lines.insert(
                (name, events::name_of(line).unwrap().to_string(), line.len() / 400),
                line.to_owned(),
            );
        }
    }
    lines.into_values().collect()
});

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Writes a value again, with `change` applied to the members of each object.
fn rewrite(json: &str, gap: &str, change: &mut impl FnMut(&mut Vec<String>)) -> String {
    if json.starts_with('{') {
        let pairs: events::Pairs<'_, &RawValue> = serde_json::from_str(json).unwrap();
        let member = |(key, value): &(events::Text<'_>, &RawValue)| {
            format!("{}:{gap}{}", serde_json::to_string(key).unwrap(), rewrite(value.get(), gap, change))
        };
        let mut members: Vec<_> = pairs.iter().map(member).collect();
        change(&mut members);
        format!("{{{}}}", members.join(&format!(",{gap}")))
    } else if json.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json).unwrap();
        format!(
            "[{}]",
            items.iter().map(|item| rewrite(item.get(), gap, change)).collect::<Vec<_>>().join(",")
        )
    } else {
        json.to_owned()
    }
}

#[test]
fn real_lines_decode_alike_and_are_written_back() {
    assert!(LINES.len() > 100);
    for line in LINES.iter() {
        let event = decode(line).unwrap();
        assert_eq!(Ok(&event), decode_plainly(line).as_ref());
        if !matches!(event, Event::Unused(_)) {
            assert_eq!(decode(&serde_json::to_string(&event).unwrap()), Ok(event));
        }
    }
}

const SCRAPS: [&str; 24] = [
    "",
    " ",
    "\"",
    "\\",
    "\\u00e9",
    "\\ud800",
    "\u{1}",
    "é",
    ",",
    ":",
    "{",
    "}",
    "[",
    "]",
    "{}",
    "[]",
    "null",
    "true",
    "0",
    "-",
    ".5",
    "e3",
    "9223372036854775808",
    ",\"x\":1",
];

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn damaged_lines_decode_alike(line: Index, at: Index, cut in 0..4_usize, scrap: Index) {
        let mut line = line.get::<String>(&LINES).clone();
        // Most damage inside a key or a string shows nothing, so aim beside the punctuation.
        let joints: Vec<_> = line.match_indices([':', ',', '{', '}', '[', ']']).flat_map(|(at, _)| [at, at + 1]).collect();
        let start = *at.get(&joints);
        line.replace_range(start..line.ceil_char_boundary(start + cut), scrap.get::<&str>(&SCRAPS));
        prop_assert_eq!(decode(&line), decode_plainly(&line));
    }
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn moved_repeated_missing_and_extra_members_decode_alike(line: Index, object in 0..12_usize, a: Index, b: Index, how in 0..4) {
        let mut seen = 0;
        let line = rewrite(line.get::<String>(&LINES), "", &mut |members| {
            seen += 1;
            if seen % 12 == object && !members.is_empty() {
                let (a, b) = (a.index(members.len()), b.index(members.len()));
                match how {
                    0 => members.swap(a, b),
                    1 => members.insert(a, members[b].clone()),
                    2 => _ = members.remove(a),
                    _ => members.insert(a, r#""Vendor":{"n":[1.5,"\n"]}"#.to_owned()),
                }
            }
        });
        prop_assert_eq!(decode(&line), decode_plainly(&line));
    }

    #[test]
    fn repair_leaves_valid_text_alone(text in "(\\PC|\\\\|\\\\ud800|\\n){0,20}") {
        let json = serde_json::to_string(&text).unwrap();
        prop_assert_eq!(repair(json.as_bytes()), json);
    }
}

#[test]
fn order_and_spacing_change_no_task_event() {
    let tasks: Vec<_> = LINES.iter().filter(|line| line.contains("SparkListenerTask")).collect();
    assert!(tasks.len() > 10);
    for line in tasks {
        assert_eq!(decode(&rewrite(line, " ", &mut |_| {})), decode(line));
        assert_eq!(decode(&rewrite(line, "", &mut |members| members.sort())), decode(line));
    }
}

#[test]
fn what_java_can_write_is_repaired() {
    assert_eq!(repair(b"a\xffb"), "a\u{fffd}b");
    assert_eq!(repair(br"\ud83d\ude00 \ud83d \ude00 \\ud83d"), r"\ud83d\ude00 \ufffd \ufffd \\ud83d");
}

#[test]
fn errors_tell_bad_json_from_a_bad_event_and_quote_nothing() {
    assert!(matches!(decode(r#"{"Event":"SparkListenerJobEnd","Job ID":"#), Err(Error::NotJson(_))));
    assert!(matches!(decode(r#"{"Event":"com.example.Own","cut":"#), Err(Error::NotJson(_))));
    let error = decode(r#"{"Event":"SparkListenerJobEnd","Job ID":"hunter2"}"#).unwrap_err();
    assert!(matches!(&error, Error::WrongShape(cause) if !cause.contains("hunter2")), "{error}");
    assert_eq!(decode(r#"{"a":1,"Event":"com.example.Own"}"#), Ok(Event::Unknown("com.example.Own".into())));
}

#[test]
fn a_plan_loads_at_any_depth_up_to_the_limit() {
    let line = |depth| {
        let name = "org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate";
        let plan = r#"{"nodeName":"Project","children":["#.repeat(depth) + &"]}".repeat(depth);
        format!(r#"{{"Event":"{name}","executionId":1,"sparkPlanInfo":{plan}}}"#)
    };
    let deepest = line(MAX_PLAN_DEPTH);
    let Ok(Event::SqlPlanUpdate(update)) = decode(&deepest) else { panic!("it did not load") };
    assert_eq!(update.spark_plan_info.operators.len(), MAX_PLAN_DEPTH);
    assert!(decode(&line(MAX_PLAN_DEPTH + 1)).unwrap_err().to_string().contains("over the limit"));
}
