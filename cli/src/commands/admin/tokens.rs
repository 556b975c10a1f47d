use std::time::Duration;

use datum_core::WorkspaceId;
use datum_core::api::{Email, NewToken, Role, TokenId, TokenInfo, TokenKind};
use serde_json::json;

use super::options::{parse_span, role_parser};
use super::output::{Listed, or_else, print_list, print_secret};
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, utc};

#[derive(clap::Args)]
#[command(after_help = "An admin sees everyone's tokens, and anyone else their own.")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a new token with a fixed life, as for DATUM_TOKEN in CI
    #[command(after_help = "Example:\n  datum admin tokens create nightly --email ci@example.com --expires 30d")]
    Create(Wanted),
    /// Revoke a token, and every login that was made with it
    Revoke {
        /// As `datum admin tokens` lists it
        id: TokenId,
    },
}

#[derive(clap::Args)]
struct Wanted {
    /// What the token is for
    label: String,
    /// Whose it is, by default yours. An admin can name a member whose role is agent
    #[arg(long)]
    email: Option<Email>,
    /// The highest role that it acts in
    #[arg(long, value_parser = role_parser())]
    role: Option<Role>,
    /// The only workspace that it opens
    #[arg(short, long)]
    workspace: Option<WorkspaceId>,
    /// Let it approve and administer. Keep such a token away from agents
    #[arg(long)]
    person: bool,
    /// How long it lasts, by default 90d and at most 365d
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    expires: Option<Duration>,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let Account { client, runtime, .. } = Account::open(app)?;
    match args.action {
        None => print_list(app, &runtime.block_on(client.tokens())?, "No live tokens."),
        Some(Action::Create(Wanted { label, email, role, workspace, person, expires })) => {
            let (kind, expires_in_seconds) = (person.then_some(TokenKind::Person), expires.map(|life| life.as_secs()));
            let wanted = NewToken { label, email, kind, role, workspace, expires_in_seconds };
            let issued = runtime.block_on(client.create_token(&wanted))?;
            let note =
                format!("That is {}, good until {}. It cannot be shown again.", issued.id, utc(issued.expires_at));
            print_secret(app, &issued, &issued.token, &note)
        }
        Some(Action::Revoke { id }) => {
            runtime.block_on(client.revoke_token(&id))?;
            app.print_as(&json!({ "revoked": id }), format_args!("Revoked {id}, and every login made with it."))
        }
    }
}

impl Listed for TokenInfo {
    const KEY: &str = "tokens";
    const HEADER: &[&str] = &["ID", "MEMBER", "KIND", "ROLE", "WORKSPACE", "EXPIRES", "LABEL"];

    fn add_row(&self, table: &mut Table) {
        let scope = or_else(self.workspace.as_ref(), "all");
        table.row([&self.id, &self.email, &self.kind, &self.role, &scope, &utc(self.expires_at), &self.label]);
    }
}
