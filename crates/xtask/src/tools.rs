//! Finds an outside program, installs it, or says what is missing.
//!
//! Everything but Debian's packages goes into one folder, [`folder`], and is installed once.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::run;

/// `DAGBACK_TOOLS`, or `dagback-tools` in the temporary folder.
pub fn folder() -> PathBuf {
    env::var_os("DAGBACK_TOOLS").map_or_else(|| env::temp_dir().join("dagback-tools"), PathBuf::from)
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    // Debian keeps servers in /usr/sbin, which an ordinary user's PATH lacks.
    let folders = env::split_paths(&path).chain([PathBuf::from("/usr/sbin")]);
    folders.map(|folder| folder.join(program)).find(|candidate| candidate.is_file())
}

/// A program on PATH, or else from the named Debian package, which only root can install.
pub fn debian(program: &str, package: &str) -> Result<PathBuf> {
    if let Some(found) = on_path(program) {
        return Ok(found);
    }
    let advice = || format!("{program} is missing: install it, on Debian with `apt-get install {package}`");
    let _lock = lock("apt")?;
    eprintln!("installing {package}");
    run(Command::new("apt-get").arg("update")).with_context(advice)?;
    let install = ["install", "--yes", "--no-install-recommends", package];
    run(Command::new("apt-get").env("DEBIAN_FRONTEND", "noninteractive").args(install))
        .with_context(advice)?;
    on_path(program).with_context(advice)
}

/// Installs a conda-forge package, such as `openjdk=8`, and gives the folder that holds its `bin/`.
pub fn conda(name: &str, package: &str) -> Result<PathBuf> {
    install_once(name, |prefix| {
        let micromamba = on_path("micromamba")
            .with_context(|| format!("{package} comes from conda-forge: put micromamba on PATH"))?;
        run(Command::new(micromamba)
            .args(["create", "-y", "-q", "-c", "conda-forge", package, "-p"])
            .arg(prefix))
    })
}

/// Installs PyPI packages in an environment of their own, and gives the folder that holds its `bin/`.
pub fn pypi(name: &str, python: &Path, packages: &[&str]) -> Result<PathBuf> {
    install_once(name, |prefix| {
        run(Command::new(python).args(["-m", "venv"]).arg(prefix))?;
        run(Command::new(prefix.join("bin/pip")).args(["install", "-q"]).args(packages))
    })
}

/// A Python of version 3.`minor` or later: the one on PATH, or else conda-forge's.
pub fn python(minor: u32) -> Result<PathBuf> {
    let check = format!("import sys, ensurepip; sys.exit(sys.version_info < (3, {minor}))");
    match on_path("python3").filter(|python| run(Command::new(python).args(["-c", &check])).is_ok()) {
        Some(python) => Ok(python),
        None => Ok(conda(&format!("python3.{minor}"), &format!("python=3.{minor}"))?.join("bin/python3")),
    }
}

/// Installs an npm package, such as `azurite@3`, and gives the folder that holds its programs.
pub fn npm(name: &str, package: &str) -> Result<PathBuf> {
    let prefix = install_once(name, |prefix| {
        run(Command::new(debian("npm", "npm")?).args(["install", package, "--prefix"]).arg(prefix))
    })?;
    Ok(prefix.join("node_modules/.bin"))
}

/// Has `install` make the folder `name`, unless an earlier call finished doing so.
pub fn install_once(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let _lock = lock(name)?;
    let prefix = folder().join(name);
    // These installers write absolute paths, so the folder cannot be made elsewhere and renamed.
    let unfinished = folder().join(format!("{name}.unfinished"));
    if prefix.exists() {
        if !unfinished.exists() {
            return Ok(prefix);
        }
        fs::remove_dir_all(&prefix)?;
    }
    eprintln!("installing {name} in {}", folder().display());
    File::create(&unfinished)?;
    install(&prefix).with_context(|| format!("cannot install {name}"))?;
    fs::remove_file(unfinished)?;
    Ok(prefix)
}

/// Tests run side by side, and may ask for the same program.
fn lock(name: &str) -> Result<File> {
    fs::create_dir_all(folder())?;
    let file = File::create(folder().join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
}
