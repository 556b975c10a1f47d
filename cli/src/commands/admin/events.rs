//! Pages of events and of decisions.

use clap::builder::PossibleValuesParser;
use datum_core::ContractId;
use datum_core::api::{DecisionInfo, EventPage, EventQuery, Page};
use serde::Serialize;
use serde_json::Value;

use super::options::{InWorkspace, OnStream, Paging};
use super::org_event::{self, ORG_EVENT_KINDS};
use super::output::{Listed, Paged, or_else, print_page};
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, because, utc};
use crate::view::{EVENT_KINDS, EventView};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  datum admin events --kind write_denied -n 200\n  \
    datum admin events --org --kind member_added,member_removed")]
pub struct Args {
    #[command(flatten)]
    stream: OnStream,
    /// Only events of this kind. Repeat it, or use commas, for more
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(EVENT_KINDS.into_iter().chain(ORG_EVENT_KINDS)))]
    kinds: Vec<String>,
    /// Only changes to the contract with this id
    #[arg(long, conflicts_with = "org")]
    contract: Option<ContractId>,
    #[command(flatten)]
    paging: Paging,
}

#[derive(clap::Args)]
pub struct DecisionsArgs {
    #[command(flatten)]
    place: InWorkspace,
    #[command(flatten)]
    paging: Paging,
}

/// An event of either kind of stream, as it is stored and with a `summary`.
#[derive(Serialize)]
struct Line(Value);

pub fn run(Args { stream, kinds, contract, paging }: Args, app: &App) -> Result<(), CliError> {
    let (Account { client, runtime, .. }, workspace) = (Account::open(app)?, stream.resolve(app)?);
    if let Some(kind) = kinds.iter().find(|kind| ORG_EVENT_KINDS.contains(&kind.as_str()) != workspace.is_none()) {
        let (stream, hint) =
            if workspace.is_some() { ("a workspace's", "add") } else { ("the organisation's", "drop") };
        return Err(CliError::hinted(format!("{kind} is never in {stream} stream"), format!("{hint} --org")));
    }
    let query = EventQuery { kinds, contract, ..paging.query().of_kinds(&[]) };
    let page = match &workspace {
        Some(workspace) => {
            let EventPage { events, more } = runtime.block_on(client.events(workspace, &query))?;
            Page { items: events.into_iter().map(|it| Line(serde_json::json!(EventView::from(it)))).collect(), more }
        }
        None => {
            let EventPage { events, more } = runtime.block_on(client.org_events(&query))?;
            Page { items: events.into_iter().map(org_event::with_summary).map(Line).collect(), more }
        }
    };
    print_page(
        app,
        page,
        paging.query(),
        format_args!("No event of {} matches.", or_else(workspace, "the organisation")),
    )
}

pub fn decisions(DecisionsArgs { place, paging }: DecisionsArgs, app: &App) -> Result<(), CliError> {
    let (Account { client, runtime, .. }, workspace) = (Account::open(app)?, place.resolve(app)?);
    let page = runtime.block_on(client.decisions(&workspace, &paging.query()))?;
    print_page(app, page, paging.query(), format_args!("No decision in {workspace} matches."))
}

impl Listed for Line {
    const KEY: &str = "events";
    const HEADER: &[&str] = &["SEQ", "WHEN", "WHAT"];

    fn add_row(&self, table: &mut Table) {
        let at = datum_core::Timestamp(self.0["at"].as_u64().unwrap_or_default());
        table.row([&self.seq(), &utc(at), &self.0["summary"].as_str().unwrap_or_default()]);
    }
}

impl Paged for Line {
    fn seq(&self) -> u64 {
        self.0["seq"].as_u64().unwrap_or_default()
    }
}

impl Listed for DecisionInfo {
    const KEY: &str = "decisions";
    const HEADER: &[&str] = &["SEQ", "VERSION", "WHEN", "WHO", "BRANCH", "DECISION"];

    fn add_row(&self, table: &mut Table) {
        let (branch, decision) = (or_else(self.branch.as_ref(), "-"), because(&self.text, self.why.as_deref()));
        table.row([&self.seq, &format_args!("v{}", self.version), &utc(self.at), &self.by.name, &branch, &decision]);
    }
}

impl Paged for DecisionInfo {
    fn seq(&self) -> u64 {
        self.seq
    }
}
