//! Running an organisation through the bus's API, and a bus through its database.

mod contracts;
pub mod database;
mod events;
mod invites;
mod members;
mod operator;
pub mod options;
mod org;
mod org_event;
pub mod output;
pub mod quotas;
mod sessions;
mod streams;
mod tokens;
mod workspaces;

use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
#[command(after_help = "`token` and `db` are for the server's operator, and go straight to the database. The others \
    act as your login, or as DATUM_TOKEN. A command named for a list prints it when given no subcommand.")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show your organisation and its quotas, or erase it
    Org(org::Args),
    /// List, add, change or remove members
    Members(members::Args),
    /// List or revoke the open invites
    Invites(invites::Args),
    /// List, create or revoke tokens
    Tokens(tokens::Args),
    /// List, show or erase workspaces
    Workspaces(workspaces::Args),
    /// List or end a workspace's live sessions
    Sessions(sessions::Args),
    /// List what each live session has claimed or edited
    Claims(options::InWorkspace),
    /// List a workspace's contracts, or show one
    Contracts(contracts::Args),
    /// Page through a contract's history
    Versions(contracts::VersionsArgs),
    /// Page through a workspace's ledger
    Decisions(events::DecisionsArgs),
    /// Page through the events of a workspace or of the organisation
    Events(events::Args),
    /// Export every event as JSON Lines
    Audit(streams::AuditArgs),
    /// Rebuild a projection by replaying its events
    Rebuild(options::OnStream),
    /// Operator: print a token, after creating its organisation and member if need be
    Token(operator::TokenArgs),
    /// Operator: manage every organisation, their quotas and the signing keys
    Db(operator::Args),
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    match args.command {
        Command::Org(args) => org::run(args, app),
        Command::Members(args) => members::run(args, app),
        Command::Invites(args) => invites::run(args, app),
        Command::Tokens(args) => tokens::run(args, app),
        Command::Workspaces(args) => workspaces::run(args, app),
        Command::Sessions(args) => sessions::run(args, app),
        Command::Claims(place) => sessions::claims(place, app),
        Command::Contracts(args) => contracts::run(args, app),
        Command::Versions(args) => contracts::versions(args, app),
        Command::Decisions(args) => events::decisions(args, app),
        Command::Events(args) => events::run(args, app),
        Command::Audit(args) => streams::audit(args, app),
        Command::Rebuild(stream) => streams::rebuild(stream, app),
        Command::Token(args) => operator::token(args, app),
        Command::Db(args) => operator::run(args, app),
    }
}
