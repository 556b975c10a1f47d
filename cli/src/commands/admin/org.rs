use datum_core::OrgId;
use datum_core::api::{OrgInfo, Quotas};
use serde_json::json;

use super::options::Confirmation;
use super::output::or_else;
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, count, utc};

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

pub fn print(app: &App, org: &OrgInfo) -> Result<(), CliError> {
    let OrgInfo { id, created_at, members, workspaces, tokens, quotas } = org;
    let sizes = [count(*members, "member"), count(*workspaces, "workspace"), count(*tokens, "live token")].join(", ");
    let limits = Table::of(named(quotas), |(name, quota), table| table.row([&name, &or_else(quota, "no limit")]));
    let limits = limits.with_header(&["QUOTA", "LIMIT"]);
    app.print_as(org, format_args!("{id}, created {}: {sizes}.\n\n{limits}", utc(*created_at)))
}

pub fn print_erased(app: &App, org: &OrgId) -> Result<(), CliError> {
    app.print_as(&json!({ "erased": { "org": org } }), format_args!("Erased the organisation {org}."))
}

pub fn named(quotas: &Quotas) -> [(&'static str, Option<u32>); 5] {
    [
        ("members", quotas.members),
        ("workspaces", quotas.workspaces),
        ("tokens for each member", quotas.tokens),
        ("requests a second", quotas.requests_per_second),
        ("open streams", quotas.streams),
    ]
}
