use datum_core::api::{InviteId, InviteInfo};
use serde_json::json;

use super::output::{Listed, or_else, print_list};
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, utc};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make an invite's link useless
    Revoke {
        /// As `datum admin invites` lists it
        id: InviteId,
    },
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let Account { client, runtime, .. } = Account::open(app)?;
    match args.action {
        None => print_list(app, &runtime.block_on(client.invites())?, "No open invites. `datum invite` makes one."),
        Some(Action::Revoke { id }) => {
            runtime.block_on(client.revoke_invite(&id))?;
            app.print_as(&json!({ "revoked": id }), format_args!("Revoked {id}. Its link no longer works."))
        }
    }
}

impl Listed for InviteInfo {
    const KEY: &str = "invites";
    const HEADER: &[&str] = &["ID", "FOR", "ROLE", "FROM", "EXPIRES"];

    fn add_row(&self, table: &mut Table) {
        let guest = or_else(self.email.as_ref(), "anyone");
        table.row([&self.id, &guest, &self.role, &self.invited_by, &utc(self.expires_at)]);
    }
}
