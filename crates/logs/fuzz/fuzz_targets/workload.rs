//! Any text as a workload's program: it is refused, or it runs without a panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(program) = scheduler::parse_workload(&format!("program = '''{text}'''"), "fuzz.toml") else {
        return;
    };
    let mut events = 0;
    // An error from the listener cuts a long run short.
    _ = scheduler::simulate(program, 0, &mut |_| {
        events += 1;
        if events < 2000 { Ok(()) } else { Err(std::io::ErrorKind::Other.into()) }
    });
});
