use serde_json::json;

use crate::app::App;
use crate::error::CliError;
use crate::render::Table;

#[derive(clap::Args)]
#[command(after_help = "No file is touched. Undoing the edit withdraws a change too.\n\n\
    Example:\n  datum withdraw db.users.email --why \"we keep the old name\"")]
pub struct Args {
    /// A member, a contract or a change's id
    subject: String,
    /// The reason, which those who heard of the change see
    #[arg(long, value_name = "REASON")]
    why: Option<String>,
    /// Withdraw someone else's change, as an admin
    #[arg(long)]
    force: bool,
}

pub fn run(Args { subject, why, force }: Args, app: &App) -> Result<(), CliError> {
    let withdrawn = app.control().withdraw(&app.context()?, subject, why, force)?;
    let text = Table::list(withdrawn.iter().map(|change| format!("Withdrawn: {change}")));
    app.print_as(&json!({ "withdrawn": withdrawn }), text)
}
