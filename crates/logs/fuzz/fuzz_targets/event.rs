//! Any bytes as a line: the fast decoder agrees with the plain one.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let line = events::repair(bytes);
    // Compared as text, because NaN is not equal to itself.
    let shown = |event: Result<events::Event, events::Error>| format!("{:?}", event.ok());
    assert_eq!(shown(events::decode(&line)), shown(events::decode_plainly(&line)));
});
