//! What whoever runs the server does, straight on its database.

use std::time::Duration;

use datum_core::OrgId;
use datum_core::api::{Email, OrgInfo, Role};
use datum_server::{BOOTSTRAP_LIFE, KeyInfo, Operator};
use serde_json::json;

use super::database::Database;
use super::options::{Confirmation, parse_span, role_parser};
use super::org;
use super::output::{Listed, print_list};
use super::quotas::{self, Setting};
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, utc};

/// Stands for a quota that the organisation leaves to the nodes.
const DEFAULT: &str = "default";

#[derive(clap::Args)]
#[command(after_help = "It needs no running server, and must be given the same signing keys as the nodes.\n\n\
    Example:\n  datum admin token --org acme --email asha@example.com --role owner |\n    \
    datum login --bus-url https://datum.example.com --token -")]
pub struct TokenArgs {
    /// The organisation, which is created if it is missing
    #[arg(long)]
    org: OrgId,
    /// The member, who is added if they are missing
    #[arg(long)]
    email: Email,
    /// The token's role. A member is promoted to it, and never demoted
    #[arg(long, value_parser = role_parser())]
    role: Role,
    /// How long it lasts, by default 30d. A login that is made with it lasts beyond that
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    expires: Option<Duration>,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List every organisation
    Orgs,
    /// Show or change the quotas that an organisation has in place of the nodes' defaults
    #[command(after_help = "Example:\n  datum admin db quotas acme members=50 rate=default")]
    Quotas {
        /// The organisation
        org: OrgId,
        /// NAME is members, workspaces, tokens, rate or streams. LIMIT is a number, or `default`
        #[arg(value_name = "NAME=LIMIT", value_delimiter = ',')]
        #[arg(value_parser = |text: &str| Setting::parse(text, DEFAULT))]
        settings: Vec<Setting>,
    },
    /// List, rotate or retire the keys that sign tokens
    Keys {
        #[command(subcommand)]
        action: Option<KeyAction>,
    },
    /// Delete an organisation and all its history, for good
    Erase {
        /// The organisation
        org: OrgId,
        #[command(flatten)]
        confirmation: Confirmation,
    },
}

#[derive(clap::Subcommand)]
enum KeyAction {
    /// Add a key that signs from now on. Tokens that the others signed stay good
    Rotate,
    /// Remove an old key, which voids every token that it signed
    Retire {
        /// As `datum admin db keys` lists it
        id: String,
    },
}

pub fn token(TokenArgs { org, email, role, expires, database }: TokenArgs, app: &App) -> Result<(), CliError> {
    database.operate(async |operator| {
        let issued = operator.token(&org, &email, role, expires.unwrap_or(BOOTSTRAP_LIFE)).await?;
        app.print_as(&issued, &issued.token)
    })
}

pub fn run(Args { action, database }: Args, app: &App) -> Result<(), CliError> {
    database.check_exists()?;
    database.operate(async |operator| match action {
        Action::Orgs => {
            print_list(app, &operator.organisations().await?, "No organisations yet. `datum admin token` makes one.")
        }
        Action::Quotas { org, settings } => {
            let quotas = quotas::apply(&settings, operator.organisation(&org).await?.quotas);
            if !settings.is_empty() {
                operator.set_quotas(&org, quotas).await?;
            }
            app.print_as(&json!({ "org": org, "quotas": quotas }), quotas::table(quotas, DEFAULT))
        }
        Action::Keys { action } => keys(action, operator, app).await,
        Action::Erase { org, confirmation } => {
            confirmation.obtain("organisation", org.as_str())?;
            operator.erase(&org).await?;
            org::print_erased(app, &org)
        }
    })
}

async fn keys(action: Option<KeyAction>, operator: &Operator, app: &App) -> Result<(), CliError> {
    match action {
        None => print_list(app, &operator.keys().await?, "No keys."),
        Some(KeyAction::Rotate) => {
            let key = operator.rotate_key().await?;
            let text = format!("{} signs from now on. Logins that are in use move to it within a day.", key.id);
            app.print_as(&key, text)
        }
        Some(KeyAction::Retire { id }) => {
            operator.retire_key(&id).await?;
            app.print_as(&json!({ "retired": id }), format_args!("Retired {id}. The tokens that it signed are void."))
        }
    }
}

impl Listed for OrgInfo {
    const KEY: &str = "orgs";
    const HEADER: &[&str] = &["ORGANISATION", "CREATED", "MEMBERS", "WORKSPACES", "TOKENS", "QUOTAS"];

    fn add_row(&self, table: &mut Table) {
        let Self { id, created_at, members, workspaces, tokens, quotas } = self;
        table.row([id, &utc(*created_at), members, workspaces, tokens, &quotas::brief(*quotas)]);
    }
}

impl Listed for KeyInfo {
    const KEY: &str = "keys";
    const HEADER: &[&str] = &["KEY", "CREATED", "USE"];

    fn add_row(&self, table: &mut Table) {
        table.row([&self.id, &utc(self.created_at), &if self.signs { "signs" } else { "verifies" }]);
    }
}
