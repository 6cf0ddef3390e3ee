//! Child processes that never outlive their owner.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

const PATIENCE: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(20);

/// Runs a command to its end, and shows its output only if it fails.
pub fn run(command: &mut Command) -> Result<()> {
    Running::start(command)?.finish()
}

/// A process in the background, killed on drop. Its output is kept for error messages.
pub struct Running {
    name: String,
    child: Child,
    output: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let name = command.get_program().to_string_lossy().into_owned();
        let output = NamedTempFile::new()?;
        command.stdin(Stdio::null()).stdout(output.as_file().try_clone()?);
        command.stderr(output.as_file().try_clone()?);
        let child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name, child, output })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The most memory that the process has held, in bytes. Linux only.
    pub fn peak_memory(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).expect("Linux");
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("VmHWM");
        line.trim_end_matches("kB").trim().parse::<u64>().expect("a number") * 1024
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_some())
    }

    /// Everything written so far to stdout and stderr.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path()).unwrap_or_default()).into_owned()
    }

    /// Polls until `ready` holds. Fails if the process ends first, or after three minutes.
    pub fn wait_until(&mut self, what: &str, mut ready: impl FnMut() -> bool) -> Result<()> {
        let started = Instant::now();
        while !ready() {
            if self.has_ended()? || started.elapsed() > PATIENCE {
                bail!("waited in vain until {what}; {} wrote:\n{}", self.name, self.last_lines());
            }
            sleep(POLL);
        }
        Ok(())
    }

    /// Waits for the end, which must be a success.
    pub fn finish(mut self) -> Result<()> {
        let status = self.child.wait()?;
        ensure!(status.success(), "{} failed ({status}):\n{}", self.name, self.last_lines());
        Ok(())
    }

    fn last_lines(&self) -> String {
        let output = self.output();
        let lines: Vec<&str> = output.lines().collect();
        lines[lines.len().saturating_sub(40)..].join("\n")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if the process is already gone.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
