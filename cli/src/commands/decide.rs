use serde_json::json;

use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  datum decide \"Money is stored as integer cents\" --why \"floats lost a cent\"")]
pub struct Args {
    /// What was decided. The ledger is append-only: to change a decision, record another
    text: String,
    /// The reason, which teammates and their agents see
    #[arg(long, value_name = "REASON")]
    why: Option<String>,
}

pub fn run(Args { text, why }: Args, app: &App) -> Result<(), CliError> {
    let recorded = app.control().decide(&app.context()?, text.clone(), why.clone())?;
    let version = recorded.result;
    let json = json!({ "version": version, "text": text, "why": why });
    app.print_report(
        recorded.delivered,
        json,
        format_args!("Recorded as v{version}. `datum show decisions` has the ledger."),
    )
}
