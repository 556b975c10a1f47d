use datum_client::BusKind;
use datum_core::api::Submission;
use datum_core::{Change, Command, CommandId};
use datum_hooks::api::Overview;
use serde_json::json;
use uuid::Uuid;

use crate::account::Account;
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
    let (control, context) = (app.control(), app.context()?);
    // On a team's bus the station has only an agent's token, which never acts as an admin.
    let overview = force.then(|| app.overview()).transpose()?.filter(|overview| overview.bus_kind == BusKind::Team);
    let proposed = overview.as_ref().map(|_| control.proposed(&context, subject.clone())).transpose()?;
    let withdrawn = match overview.zip(proposed.filter(|changes| !changes.is_empty())) {
        Some((overview, changes)) => withdraw_as_person(app, &overview, changes, why)?,
        None => control.withdraw(&context, subject, why, force)?,
    };
    let text = Table::list(withdrawn.iter().map(|change| format!("Withdrawn: {change}")));
    app.print_as(&json!({ "withdrawn": withdrawn }), text)
}

fn withdraw_as_person(
    app: &App,
    overview: &Overview,
    changes: Vec<Change>,
    why: Option<String>,
) -> Result<Vec<Change>, CliError> {
    let Account { client, runtime, .. } = Account::open(app)?;
    let submission = |change: &Change| Submission {
        id: CommandId::from_random(Uuid::now_v7().as_u128()),
        author: overview.author.clone(),
        command: Command::WithdrawChange { change: change.key(), why: why.clone(), as_admin: true },
    };
    let submissions: Vec<_> = changes.iter().map(submission).collect();
    let receipts = runtime.block_on(client.submit(&overview.workspace, &submissions))?;
    receipts.into_iter().find_map(|receipt| receipt.refusal).map_or(Ok(changes), |refusal| Err(CliError::new(refusal)))
}
