//! Runs the binary. The outside tests include this file too.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

pub use xtask::served::Server;

/// The binary, run from the repository's root, without the settings of whoever runs the tests.
pub fn dagback() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dagback"));
    command.current_dir(xtask::in_repository(""));
    for variable in ["SPARK_HISTORY_OPTS", "SPARK_DAEMON_JAVA_OPTS", "APPLICATION_WEB_PROXY_BASE"] {
        command.env_remove(variable);
    }
    command
}

/// A path under fixtures/, such as `logs/figure-4.3.0.zstd`.
pub fn fixture(path: &str) -> PathBuf {
    xtask::in_repository("fixtures").join(path)
}

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `dagback` with these words to its end.
pub fn run(words: impl IntoIterator<Item: AsRef<OsStr>>) -> Output {
    let output = dagback().args(words).output().expect("dagback starts");
    Output {
        status: output.status.code().expect("dagback is not killed"),
        stdout: String::from_utf8(output.stdout).expect("stdout is UTF-8"),
        stderr: String::from_utf8(output.stderr).expect("stderr is UTF-8"),
    }
}

/// Starts `dagback serve` with these paths and flags, on a free port and a temporary store.
pub fn serve(words: impl IntoIterator<Item: AsRef<OsStr>>) -> Server {
    Server::start(dagback().arg("serve").args(words))
}
