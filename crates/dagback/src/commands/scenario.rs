//! The flags that name a scenario, which `why`, `retention` and `compare` share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retention::{Grid, Scenario, Ui};
use server::settings::{Conf, parse_pair, read_properties};

use crate::input::Input;

#[derive(clap::Args)]
pub struct Flags {
    /// The version of Spark that serves the page [default: the one that wrote the log]
    #[arg(long, value_name = "VERSION")]
    spark: Vec<String>,
    /// One of that Spark's settings, such as spark.ui.retainedStages=5000
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_pair)]
    conf: Vec<(String, String)>,
    /// That Spark's spark-defaults.conf; --conf overrides it
    #[arg(long, value_name = "FILE")]
    properties_file: Vec<PathBuf>,
    /// `live` is the driver's own UI, under the application's settings [default: history]
    #[arg(long, value_name = "history|live")]
    ui: Option<Ui>,
    /// Print JSON, for programs
    #[arg(long)]
    pub json: bool,
}

impl Flags {
    /// One scenario. As in Spark, the last value given for a setting wins.
    pub fn scenario(&self, default_ui: Ui) -> Result<(Scenario, Input)> {
        let mut settings = Conf::new();
        for path in &self.properties_file {
            settings.extend(read_settings(path)?.0);
        }
        let mut scenario = Scenario::from_settings(&settings)?;
        scenario.ui = self.ui.unwrap_or(default_ui);
        for (key, value) in &self.conf {
            scenario.set(key, value)?;
        }
        Ok((Grid::new(vec![scenario]).with_versions(&self.spark)?.only()?, self.input(settings)?))
    }

    /// Each file, with each version, with each value of each setting.
    pub fn grid(&self) -> Result<(Grid, Input)> {
        let (mut scenarios, mut all_settings) = (Vec::new(), Conf::new());
        for path in &self.properties_file {
            let (settings, mut scenario) = read_settings(path)?;
            scenario.label = Some(path.display().to_string());
            scenarios.push(scenario);
            all_settings.extend(settings);
        }
        if scenarios.is_empty() {
            scenarios.push(Scenario::default());
        }
        scenarios.iter_mut().for_each(|scenario| scenario.ui = self.ui.unwrap_or_default());
        Ok((
            Grid::new(scenarios).with_versions(&self.spark)?.with_settings(&self.conf)?,
            self.input(all_settings)?,
        ))
    }

    fn input(&self, mut settings: Conf) -> Result<Input> {
        settings.extend(self.conf.iter().cloned());
        Input::from_properties(settings.iter().map(|(key, value)| (key.as_str(), value.as_str())))
    }
}

fn read_settings(path: &Path) -> Result<(Conf, Scenario)> {
    let settings = read_properties(path)?;
    let scenario = Scenario::from_settings(&settings).with_context(|| path.display().to_string())?;
    Ok((settings, scenario))
}
