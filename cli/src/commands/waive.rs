use std::path::PathBuf;

use datum_core::Change;
use datum_hooks::text::clean;
use serde_json::json;

use crate::app::App;
use crate::error::CliError;
use crate::render::few;

#[derive(clap::Args)]
#[command(after_help = "The waiver goes in the ledger, and the change's author is told.\n\n\
    Example:\n  datum waive db.users.email src/export.ts --why \"ships before the rename\"")]
pub struct Args {
    /// The retired name, such as db.users.email
    member: String,
    /// The files that may keep using it
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The reason, which the change's author sees
    #[arg(long, value_name = "REASON")]
    why: String,
}

pub fn run(Args { member, files, why }: Args, app: &App) -> Result<(), CliError> {
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    let waived = app.control().waive(&app.context()?, member, files, why)?;
    let subjects = few(waived.result.iter().map(Change::path));
    let text = format!("Waived {subjects} in {}. The uses are raised again when the change lands.", few(&names));
    app.print_report(waived.delivered, json!({ "waived": waived.result, "files": names }), clean(&text))
}
