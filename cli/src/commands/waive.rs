use std::path::PathBuf;

use datum_core::Change;
use datum_hooks::api::{Reported, Waived};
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
    let Reported { delivered, result } = app.control().waive(&app.context()?, member, files, why)?;
    let Waived { changes, files, has_landed } = result;
    let until = if has_landed { "" } else { " The uses are raised again when the change lands." };
    let text = format!("Waived {} in {}.{until}", few(changes.iter().map(Change::path)), few(&files));
    app.print_report(delivered, json!({ "waived": changes, "files": files }), clean(&text))
}
