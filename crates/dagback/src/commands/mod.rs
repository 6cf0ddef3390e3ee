//! One module for each subcommand. A command's help is the doc comment of its `Args`.

mod check;
mod compare;
mod completions;
mod dag;
mod demo;
mod generate;
mod repro;
mod retention;
mod scenario;
mod serve;
mod why;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Serve(serve::Args),
    Demo(demo::Args),
    Dag(dag::Args),
    Why(why::Args),
    Retention(retention::Args),
    Compare(compare::Args),
    Check(check::Args),
    Generate(generate::Args),
    Repro(repro::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Serve(args) => serve::run(args),
            Self::Demo(args) => demo::run(args),
            Self::Dag(args) => dag::run(args),
            Self::Why(args) => why::run(args),
            Self::Retention(args) => retention::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Check(args) => check::run(args),
            Self::Generate(args) => generate::run(args),
            Self::Repro(args) => repro::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
