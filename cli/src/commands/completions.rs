use std::io::{self, Write};

use clap::Command;
use clap_complete::Shell;
use serde_json::json;

use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(datum completions bash)\n  source <(datum completions zsh)\n  \
    datum completions fish | source")]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(Args { shell }: Args, app: &App) -> Result<(), CliError> {
    // The generator offers hidden commands too, and panics on a closed pipe.
    let grammar = crate::grammar();
    let commands = grammar.get_subcommands().filter(|command| !command.is_hide_set());
    let mut visible =
        Command::new("datum").version(env!("CARGO_PKG_VERSION")).args(grammar.get_arguments()).subcommands(commands);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut visible, "datum", &mut script);
    if app.json {
        return app.print_as(&json!({ "shell": shell.to_string(), "script": String::from_utf8_lossy(&script) }), "");
    }
    Ok(io::stdout().write_all(&script)?)
}
