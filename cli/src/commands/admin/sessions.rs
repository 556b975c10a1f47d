//! Live sessions and their claims.

use datum_core::SessionId;
use datum_core::api::{ClaimInfo, SessionInfo};
use serde_json::json;

use super::options::InWorkspace;
use super::output::{Listed, print_list};
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, ago};
use crate::view::work;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    place: InWorkspace,
}

#[derive(clap::Subcommand)]
enum Action {
    /// End anyone's session, and with it their claim
    End {
        /// As `datum admin sessions` lists it
        id: SessionId,
    },
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let (Account { client, runtime, .. }, workspace) = (Account::open(app)?, args.place.resolve(app)?);
    match args.action {
        None => {
            let sessions = runtime.block_on(client.sessions(&workspace))?;
            print_list(app, &sessions, format_args!("Nobody is at work in {workspace}."))
        }
        Some(Action::End { id }) => {
            runtime.block_on(client.end_session(&workspace, &id))?;
            app.print_as(&json!({ "ended": id }), format_args!("Ended {id}, and released its claim."))
        }
    }
}

pub fn claims(place: InWorkspace, app: &App) -> Result<(), CliError> {
    let (Account { client, runtime, .. }, workspace) = (Account::open(app)?, place.resolve(app)?);
    print_list(app, &runtime.block_on(client.claims(&workspace))?, format_args!("Nothing is claimed in {workspace}."))
}

impl Listed for SessionInfo {
    const KEY: &str = "sessions";
    const HEADER: &[&str] = &["SESSION", "WHO", "AGENT", "BRANCH", "STARTED", "SEEN"];

    fn add_row(&self, table: &mut Table) {
        let Self { id, author, agent, holder, started_at, last_seen, .. } = self;
        table.row([id, &author.name, agent, &holder.label(), &ago(*started_at), &ago(*last_seen)]);
    }
}

impl Listed for ClaimInfo {
    const KEY: &str = "claims";
    const HEADER: &[&str] = &["SESSION", "WHO", "WORK"];

    fn add_row(&self, table: &mut Table) {
        table.row([&self.session, &self.author.name, &work(&self.declared, &self.edited)]);
    }
}
