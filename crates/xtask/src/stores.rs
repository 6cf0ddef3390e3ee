//! Real storage servers on loopback, with static keys: SeaweedFS for S3, Azurite, and Hadoop's HDFS.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::net::free_port;
use crate::process::{Running, run};
use crate::spark::Spark;
use crate::tools;

pub const S3_ACCESS_KEY: &str = "dagback";
pub const S3_SECRET_KEY: &str = "not-a-secret";
/// "not a secret", in base64.
const AZURE_KEY: &str = "bm90IGEgc2VjcmV0";
/// An account signature made with that key. It lets plain HTTP requests write.
pub const AZURE_SAS: &str = "sv=2019-12-12&ss=b&srt=co&sp=rwdlc&se=2099-01-01T00:00:00Z\
    &sig=pMYJgpP9rXI2TmJz9VELigTt8eyJq%2F%2FZ3snBWy6GM4w%3D";

/// A folder in some storage. Its servers are killed on drop.
pub struct Store {
    /// The folder, as dagback is given it.
    pub url: String,
    /// What dagback needs in its environment.
    pub variables: Vec<(&'static str, String)>,
    /// Where the server listens.
    pub port: u16,
    writer: Writer,
    servers: Vec<Running>,
    data: TempDir,
}

enum Writer {
    Disk,
    Http { agent: ureq::Agent, folder: String, query: &'static str },
    Hadoop(Spark),
}

pub fn install_seaweedfs() -> Result<PathBuf> {
    Ok(tools::conda("seaweedfs", "seaweedfs=4")?.join("bin/weed"))
}

pub fn install_azurite() -> Result<PathBuf> {
    Ok(tools::npm("azurite", "azurite@3")?.join("azurite-blob"))
}

/// Its jars hold Hadoop 2.7's name node and data node.
pub fn install_hadoop() -> Result<Spark> {
    Spark::fetch("2.2.3")
}

impl Store {
    pub fn disk() -> Result<Store> {
        let data = TempDir::new()?;
        let url = format!("file://{}/events", data.path().display());
        Ok(Store { url, variables: Vec::new(), port: 0, writer: Writer::Disk, servers: Vec::new(), data })
    }

    pub fn s3() -> Result<Store> {
        Store::seaweedfs("reader")
    }

    /// A stand-in: the requests of Google's XML API are S3's, but for how they are signed.
    pub fn gcs() -> Result<Store> {
        let store = Store::seaweedfs("anonymous")?;
        let variables = vec![
            ("GOOGLE_BASE_URL", format!("http://127.0.0.1:{}", store.port)),
            ("GOOGLE_ALLOW_HTTP", "true".to_owned()),
            ("GOOGLE_BEARER_TOKEN", "unused".to_owned()),
            ("GOOGLE_SKIP_SIGNATURE", "true".to_owned()),
        ];
        Ok(Store { url: "gs://logs/events".to_owned(), variables, ..store })
    }

    /// A user named `anonymous` need not sign.
    fn seaweedfs(user: &str) -> Result<Store> {
        let data = TempDir::new()?;
        let credentials = serde_json::json!([{"accessKey": S3_ACCESS_KEY, "secretKey": S3_SECRET_KEY}]);
        let identity =
            serde_json::json!({"name": user, "credentials": credentials, "actions": ["Read", "List"]});
        fs::write(data.path().join("s3.json"), serde_json::json!({"identities": [identity]}).to_string())?;
        let mut weed = Command::new(install_seaweedfs()?);
        weed.args(["server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."]);
        weed.args(["-filer", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-volume.minFreeSpace=0"]);
        weed.args(["-master.volumeSizeLimitMB=100", "-volume.max=50", "-master.peers=none"]);
        let (filer, port) = (free_port()?, free_port()?);
        for (name, port) in
            [("master", free_port()?), ("volume", free_port()?), ("filer", filer), ("s3", port)]
        {
            weed.args([format!("-{name}.port={port}"), format!("-{name}.port.grpc={}", free_port()?)]);
        }
        let mut server = Running::start(weed.current_dir(&data))?;
        // Files go in through the filer, whose folders under /buckets are the buckets.
        let (agent, bucket) = (agent(), format!("http://127.0.0.1:{filer}/buckets/logs"));
        let takes_files = || agent.put(format!("{bucket}/ready")).send("yes").is_ok();
        server.wait_until("SeaweedFS takes files", || listens(port) && takes_files())?;
        let variables = vec![
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}")),
            ("AWS_ALLOW_HTTP", "true".to_owned()),
            ("AWS_ACCESS_KEY_ID", S3_ACCESS_KEY.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", S3_SECRET_KEY.to_owned()),
        ];
        let writer = Writer::Http { agent, folder: format!("{bucket}/events"), query: "" };
        Ok(Store {
            url: "s3a://logs/events".to_owned(),
            variables,
            port,
            writer,
            servers: vec![server],
            data,
        })
    }

    pub fn azurite() -> Result<Store> {
        let (data, port) = (TempDir::new()?, free_port()?);
        let mut azurite = Command::new(install_azurite()?);
        azurite.args(["--blobHost", "127.0.0.1", "--blobPort", &port.to_string(), "--inMemoryPersistence"]);
        azurite.args(["--disableTelemetry", "--skipApiVersionCheck", "--silent"]);
        let mut server = Running::start(
            azurite.env("AZURITE_ACCOUNTS", format!("dagback:{AZURE_KEY}")).current_dir(&data),
        )?;
        server.wait_until("Azurite listens", || listens(port))?;
        let (agent, endpoint) = (agent(), format!("http://127.0.0.1:{port}/dagback"));
        agent.put(format!("{endpoint}/logs?restype=container&{AZURE_SAS}")).send_empty()?;
        let writer = Writer::Http { agent, folder: format!("{endpoint}/logs/events"), query: AZURE_SAS };
        let variables = vec![
            ("AZURE_STORAGE_ENDPOINT", endpoint),
            ("AZURE_ALLOW_HTTP", "true".to_owned()),
            ("AZURE_STORAGE_ACCOUNT_KEY", AZURE_KEY.to_owned()),
        ];
        // The host has no dot, so nothing but the endpoint above can be meant.
        Ok(Store {
            url: "abfs://logs@dagback/events".to_owned(),
            variables,
            port,
            writer,
            servers: vec![server],
            data,
        })
    }

    pub fn hdfs() -> Result<Store> {
        let (spark, data, port) = (install_hadoop()?, TempDir::new()?, free_port()?);
        for page in ["hdfs", "datanode", "static"] {
            fs::create_dir_all(data.path().join("webapps").join(page))?;
        }
        let name_node = format!("hdfs://127.0.0.1:{port}");
        let addresses =
            ["namenode.http-address", "datanode.address", "datanode.http.address", "datanode.ipc.address"];
        let settings = addresses
            .map(|key| (format!("dfs.{key}"), "127.0.0.1:0"))
            .into_iter()
            .chain(
                [
                    ("fs.defaultFS", &*name_node),
                    ("hadoop.tmp.dir", &data.path().to_string_lossy()),
                    ("dfs.datanode.hostname", "127.0.0.1"),
                    ("dfs.webhdfs.enabled", "false"),
                    ("dfs.replication", "1"),
                    ("dfs.blocksize", "1048576"),
                    // So that a folder of a few files takes several pages.
                    ("dfs.ls.limit", "3"),
                ]
                .map(|(key, value)| (key.to_owned(), value)),
            )
            .map(|(key, value)| format!("<property><name>{key}</name><value>{value}</value></property>\n"))
            .collect::<String>();
        fs::write(
            data.path().join("hdfs-site.xml"),
            format!("<configuration>\n{settings}</configuration>\n"),
        )?;
        fs::copy(data.path().join("hdfs-site.xml"), data.path().join("core-site.xml"))?;

        let java = |class| hadoop(&spark, data.path(), class);
        run(java("hdfs.server.namenode.NameNode").arg("-format"))?;
        let mut names = Running::start(&mut java("hdfs.server.namenode.NameNode"))?;
        names.wait_until("the name node listens", || listens(port))?;
        let mut blocks = Running::start(&mut java("hdfs.server.datanode.DataNode"))?;
        blocks.wait_until("the data node has joined", || names.output().contains("Adding new storage ID"))?;
        let (url, servers) = (format!("{name_node}/events"), vec![names, blocks]);
        Ok(Store { url, variables: Vec::new(), port, writer: Writer::Hadoop(spark), servers, data })
    }

    /// Writes files into the folder, over any of the same names.
    pub fn put(&self, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<()> {
        for (name, bytes) in files {
            if let Writer::Http { agent, folder, query } = &self.writer {
                let url = format!("{folder}/{}?{query}", name.as_ref().replace(' ', "%20"));
                let request = agent.put(&url).header("x-ms-blob-type", "BlockBlob");
                request
                    .send(bytes.as_ref())
                    .with_context(|| format!("PUT {url}"))?
                    .body_mut()
                    .read_to_vec()?;
            } else {
                let path = self.data.path().join("events").join(name.as_ref());
                fs::create_dir_all(path.parent().context("a file has a folder")?)?;
                fs::write(path, bytes)?;
            }
        }
        if let Writer::Hadoop(spark) = &self.writer {
            run(hadoop(spark, self.data.path(), "fs.FsShell").args(["-put", "-f", "events", "/"]))?;
            fs::remove_dir_all(self.data.path().join("events"))?;
        }
        Ok(())
    }

    /// Makes the folder unreachable: kills its servers, or moves it away.
    pub fn stop(&mut self) -> Result<()> {
        self.servers.clear();
        if let Writer::Disk = self.writer {
            fs::rename(self.data.path().join("events"), self.data.path().join("away"))?;
        }
        Ok(())
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        match &self.writer {
            Writer::Disk => Ok(fs::remove_file(self.data.path().join("events").join(name))?),
            Writer::Http { agent, folder, query } => {
                Ok(agent.delete(format!("{folder}/{name}?{query}")).call().map(drop)?)
            }
            Writer::Hadoop(spark) => {
                run(hadoop(spark, self.data.path(), "fs.FsShell").args(["-rm", &format!("/events/{name}")]))
            }
        }
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().new_agent()
}

pub fn listens(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

/// Runs a class of Hadoop's, with the settings and the pages that lie in `folder`.
fn hadoop(spark: &Spark, folder: &Path, class: &str) -> Command {
    let mut java =
        Command::new(spark.java8_home.as_ref().map_or("java".into(), |home| home.join("bin/java")));
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"]);
    java.args(["-Dlog4j.configuration=org/apache/spark/log4j-defaults.properties", "-cp"]);
    java.arg(format!("{}:{}/jars/*", folder.display(), spark.home.display()));
    java.arg(format!("org.apache.hadoop.{class}")).current_dir(folder);
    java
}
