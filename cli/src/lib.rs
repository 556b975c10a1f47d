//! The `datum` command line: arguments, output and wiring. The station does the work.

mod account;
mod app;
mod bus;
mod commands;
mod contract_name;
mod error;
mod history;
mod render;
pub mod sandbox;
mod signals;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::app::App;
use crate::commands::Command;

/// Stops coding agents from building on a schema or API that a teammate has changed
#[derive(Parser)]
#[command(name = "datum", bin_name = "datum", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    /// Print JSON, errors included
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// The bus to use, in place of the one in datum.json
    #[arg(long, global = true, value_name = "URL", env = "DATUM_BUS_URL", hide_env_values = true)]
    #[arg(help_heading = "Global options")]
    bus_url: Option<String>,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "New here? `datum demo` shows the idea, and `datum init` sets up a repository.";

/// The whole command line's grammar.
pub fn grammar() -> clap::Command {
    Cli::command()
}

/// Runs the command that this process's arguments name.
pub fn run() -> ExitCode {
    let (json, outcome) = match Cli::try_parse() {
        Ok(cli) => (cli.json, App::new(cli.json, cli.bus_url).and_then(|app| cli.command.run(&app))),
        Err(usage) => {
            let mut options = std::env::args_os().take_while(|word| word != "--");
            (options.any(|word| word == "--json"), Err(usage.into()))
        }
    };
    outcome.map_or_else(|error| error.report(json), |()| ExitCode::SUCCESS)
}
