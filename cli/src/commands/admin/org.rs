use datum_core::OrgId;
use datum_core::api::OrgInfo;
use serde_json::json;

use super::options::Confirmation;
use super::quotas;
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{count, utc};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Delete the organisation and all its history, for good. For owners only
    Erase(Confirmation),
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let Account { client, runtime, .. } = Account::open(app)?;
    let org = runtime.block_on(client.organisation())?;
    let Some(Action::Erase(confirmation)) = args.action else { return print(app, &org) };
    confirmation.obtain("organisation", org.id.as_str())?;
    runtime.block_on(client.erase_organisation(org.id.as_str()))?;
    print_erased(app, &org.id)
}

fn print(app: &App, org: &OrgInfo) -> Result<(), CliError> {
    let OrgInfo { id, created_at, members, workspaces, tokens, quotas } = org;
    let sizes = [count(*members, "member"), count(*workspaces, "workspace"), count(*tokens, "live token")].join(", ");
    let limits = quotas::table(*quotas, "none");
    app.print_as(org, format_args!("{id}, created {}: {sizes}.\n\n{limits}", utc(*created_at)))
}

pub fn print_erased(app: &App, org: &OrgId) -> Result<(), CliError> {
    app.print_as(&json!({ "erased": { "org": org } }), format_args!("Erased the organisation {org}."))
}
