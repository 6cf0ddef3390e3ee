//! Debian's nginx, on a free port of loopback.

use std::fs;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::process::Running;
use crate::stores::listens;
use crate::{net, tools};

/// Killed on drop.
pub struct Nginx {
    pub url: String,
    _process: Running,
    folder: TempDir,
}

impl Nginx {
    /// `http` is the inside of the configuration's `http` block, with one `listen 80;`.
    pub fn start(http: &str) -> Result<Nginx> {
        let (folder, port) = (TempDir::new()?, net::free_port()?);
        let http = http.replace("listen 80;", &format!("listen 127.0.0.1:{port};"));
        let scratch =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path .;"));
        let log = "log_format bare '$request_method $request_uri'; access_log requests bare;";
        let main = "daemon off; master_process off; pid pid; events {}";
        fs::write(
            folder.path().join("nginx.conf"),
            format!("{main} http {{ {} {log}\n{http} }}", scratch.concat()),
        )?;
        let mut nginx = Command::new(tools::debian("nginx", "nginx")?);
        let mut process =
            Running::start(nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path()))?;
        process.wait_until("nginx listens", || listens(port))?;
        Ok(Nginx { url: format!("http://127.0.0.1:{port}"), _process: process, folder })
    }

    /// Each request so far, as its method and its target.
    pub fn requests(&self) -> Result<Vec<String>> {
        Ok(fs::read_to_string(self.folder.path().join("requests"))?.lines().map(str::to_owned).collect())
    }
}
