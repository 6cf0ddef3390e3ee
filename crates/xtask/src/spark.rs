//! Real Apache Spark, from PyPI's pyspark package: writes event logs and serves them.
//!
//! Spark 3.3 and later use the Java on PATH (17 or later). Older versions use Java 8, from `JAVA8_HOME`
//! or conda-forge. Settings are `KEY=VALUE` strings.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process::{Running, run};
use crate::{in_repository, net, tools};

/// Settings under which a history server forgets nothing.
pub const KEEP_ALL: [&str; 5] = [
    "spark.ui.retainedJobs=100000000",
    "spark.ui.retainedStages=100000000",
    "spark.ui.retainedTasks=100000000",
    "spark.ui.retainedDeadExecutors=100000000",
    "spark.sql.ui.retainedExecutions=100000000",
];

const JDK: &str = "openjdk-17-jdk-headless";

pub struct Spark {
    /// Holds `bin/` and `jars/`.
    pub home: PathBuf,
    /// Set for the versions that cannot run on the Java on PATH.
    pub java8_home: Option<PathBuf>,
    major: u32,
    scala: String,
}

impl Spark {
    /// Downloads this version, such as `4.3.0`, unless it is already in the tools folder.
    pub fn fetch(version: &str) -> Result<Self> {
        let mut numbers = version.split('.').map(|part| part.parse::<u32>().ok());
        let (major, minor) = (numbers.next().flatten().zip(numbers.next().flatten()))
            .with_context(|| format!("{version} is not a Spark version, such as 4.3.0"))?;
        let package = tools::install_once(&format!("pyspark-{version}"), |to| download(version, to))?;
        let home = package.join("deps");
        let java8_home = if (major, minor) < (3, 3) { Some(java8()?) } else { None };
        tools::debian("java", JDK)?;
        let scala = fs::read_dir(home.join("jars"))?
            .filter_map(|jar| jar.ok()?.file_name().into_string().ok())
            .find_map(|jar| Some(jar.strip_prefix("spark-core_")?.split_once('-')?.0.to_owned()))
            .with_context(|| format!("no spark-core jar in {}", home.display()))?;
        Ok(Self { home, java8_home, major, scala })
    }

    /// Runs a program of fixtures/spark/Workloads.java, such as `["iterative", "120"]`, to its end.
    pub fn run_workload(&self, workload: &[&str], out: &Path, settings: &[&str]) -> Result<()> {
        self.start_workload(workload, out, settings)?.finish()
    }

    /// Starts such a program, which writes its event log into the folder `out` as it goes.
    pub fn start_workload(&self, workload: &[&str], out: &Path, settings: &[&str]) -> Result<Workload> {
        fs::create_dir_all(out)?;
        let scratch = TempDir::new()?;
        self.compile_workloads(scratch.path())?;
        let defaults = [
            "spark.master=local[2,3]",
            "spark.driver.memory=4g",
            "spark.driver.host=localhost",
            "spark.ui.enabled=false",
            "spark.eventLog.enabled=true",
            &format!("spark.eventLog.dir=file://{}", out.canonicalize()?.display()),
            &format!("spark.local.dir={}", scratch.path().display()),
            "spark.sql.shuffle.partitions=8",
            "spark.scheduler.listenerbus.eventqueue.capacity=2000000",
        ];
        let mut submit = self.script("spark-submit");
        submit.args(defaults.iter().chain(settings).flat_map(|setting| ["--conf", setting]));
        submit.args(["--class", "Workloads", "workloads.jar"]).args(workload).current_dir(scratch.path());
        Ok(Workload { process: Running::start(&mut submit)?, _scratch: scratch })
    }

    /// Starts a history server on the folder `logs`, and waits until it lists an application.
    pub fn history_server(&self, logs: &Path, settings: &[&str]) -> Result<HistoryServer> {
        let mut server = self.start_history_server(logs, settings)?;
        server.wait_for_applications(1)?;
        Ok(server)
    }

    /// Starts a history server on a free port of loopback, and returns at once.
    pub fn start_history_server(&self, logs: &Path, settings: &[&str]) -> Result<HistoryServer> {
        let port = net::free_port()?;
        let logs = logs.canonicalize().with_context(|| format!("cannot open {}", logs.display()))?;
        let mut options = format!("-Dspark.history.fs.logDirectory=file://{}", logs.display());
        options += &format!(" -Dspark.history.ui.port={port}");
        options.extend(settings.iter().map(|setting| format!(" -D{setting}")));
        let mut command = self.script("spark-class");
        command.arg("org.apache.spark.deploy.history.HistoryServer");
        command.env("SPARK_HISTORY_OPTS", options).env("SPARK_DAEMON_MEMORY", "4g");
        Ok(HistoryServer { url: format!("http://127.0.0.1:{port}"), process: Running::start(&mut command)? })
    }

    /// Spark's scripts end in `exec java`, so the child process is the JVM itself.
    fn script(&self, name: &str) -> Command {
        let mut command = Command::new("bash");
        command.arg(self.home.join("bin").join(name)).env("SPARK_HOME", &self.home);
        command.env("SPARK_LOCAL_IP", "127.0.0.1").env("SPARK_SCALA_VERSION", &self.scala);
        command.envs(self.java8_home.iter().map(|home| ("JAVA_HOME", home)));
        command
    }

    fn compile_workloads(&self, folder: &Path) -> Result<()> {
        let release = if self.major >= 4 { "17" } else { "8" };
        run(Command::new(tools::debian("javac", JDK)?)
            .args(["-nowarn", "-proc:none", "--release", release, "-d", "classes", "-cp"])
            .args([self.home.join("jars/*"), in_repository("fixtures/spark/Workloads.java")])
            .current_dir(folder))?;
        let pack = ["cf", "workloads.jar", "-C", "classes", "."];
        run(Command::new(tools::debian("jar", JDK)?).args(pack).current_dir(folder))
    }
}

/// A running Spark application, killed on drop.
pub struct Workload {
    pub process: Running,
    _scratch: TempDir,
}

impl Workload {
    pub fn finish(self) -> Result<()> {
        self.process.finish()
    }
}

/// A running history server, killed on drop.
pub struct HistoryServer {
    /// Such as `http://127.0.0.1:41234`.
    pub url: String,
    pub process: Running,
}

impl HistoryServer {
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Waits until the server lists this many applications.
    ///
    /// Spark lists a log in two passes, and between them may answer 404 for it.
    pub fn wait_for_applications(&mut self, count: usize) -> Result<()> {
        let url = format!("{}/api/v1/applications?limit={count}", self.url);
        let listed = || net::get_json(&url).is_ok_and(|list| list.as_array().map(Vec::len) == Some(count));
        self.process.wait_until(&format!("Spark lists {count} applications"), listed)
    }
}

fn java8() -> Result<PathBuf> {
    env::var_os("JAVA8_HOME").map_or_else(|| tools::conda("java8", "openjdk=8"), |home| Ok(home.into()))
}

fn download(version: &str, to: &Path) -> Result<()> {
    // pip runs a package's setup.py even to download it, and the old ones need this pypandoc.
    let pip = tools::pypi("pyspark-pip", &tools::python(9)?, &["setuptools", "wheel", "pypandoc==1.5"])?;
    let scratch = TempDir::new_in(tools::folder())?;
    run(Command::new(pip.join("bin/pip"))
        .args(["download", "-q", "--no-deps", "--no-build-isolation", &format!("pyspark=={version}")])
        .current_dir(&scratch))?;
    let name = format!("pyspark-{version}");
    run(Command::new("tar").args(["xzf", &format!("{name}.tar.gz")]).current_dir(&scratch))?;
    Ok(fs::rename(scratch.path().join(name), to)?)
}
