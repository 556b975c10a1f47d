use datum_core::api::{Email, MemberInfo, Membership, Role};
use serde_json::json;

use super::options::role_parser;
use super::output::{Listed, print_list};
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, ago};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a member, or change one's role or name
    #[command(after_help = "People usually join by `datum invite`. This also makes an account for a machine.\n\n\
        Examples:\n  datum admin members set ben@example.com --role admin\n  \
        datum admin members set ci@example.com --role agent --name CI")]
    Set {
        /// The member
        email: Email,
        /// Their role from now on, in the tokens that they already hold too
        #[arg(long, value_parser = role_parser())]
        role: Role,
        /// The name that teammates see
        #[arg(long)]
        name: Option<String>,
    },
    /// Remove a member, and revoke their tokens and invites
    Remove {
        /// The member
        email: Email,
    },
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let Account { client, runtime, .. } = Account::open(app)?;
    match args.action {
        None => print_list(app, &runtime.block_on(client.members())?, "No members yet. `datum invite` brings one in."),
        Some(Action::Set { email, role, name }) => {
            let member = runtime.block_on(client.set_member(&email, &Membership { role, name }))?;
            app.print_as(&member, format_args!("{} <{email}> has the role {}.", member.name, member.role))
        }
        Some(Action::Remove { email }) => {
            runtime.block_on(client.remove_member(&email))?;
            let text = format!("Removed {email}, and revoked their tokens and invites.");
            app.print_as(&json!({ "removed": email }), text)
        }
    }
}

impl Listed for MemberInfo {
    const KEY: &str = "members";
    const HEADER: &[&str] = &["EMAIL", "NAME", "ROLE", "JOINED"];

    fn add_row(&self, table: &mut Table) {
        table.row([&self.email, &self.name, &self.role, &ago(self.joined_at)]);
    }
}
