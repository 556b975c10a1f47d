use datum_core::{Change, ChangeKind, ContractId};
use datum_hooks::api::Overview;
use datum_hooks::text::clean;
use serde_json::json;

use crate::app::App;
use crate::contract_name;
use crate::error::CliError;
use crate::history::History;
use crate::render::{Table, because};
use crate::view::Version;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  datum diff                  what this branch changes, uncommitted edits included\n  \
    datum diff db.users v1      what has happened to a table since its first version\n  datum diff db.users v2 v4"
)]
pub struct Args {
    /// Only this contract
    contract: Option<String>,
    /// The contract's version to start from, such as v2
    #[arg(value_parser = parse_version)]
    from: Option<u64>,
    /// The version to end at [default: the latest]
    #[arg(value_parser = parse_version)]
    to: Option<u64>,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let overview = app.overview()?;
    let contract = args.contract.map(|name| contract_name::resolve(&overview, &name)).transpose()?;
    match (contract, args.from) {
        (Some(contract), Some(from)) => {
            let latest = overview.state.contract_version(&contract);
            between_versions(&contract, from, args.to.unwrap_or(latest), latest, app)
        }
        (contract, _) => against_trunk(overview, contract.as_ref(), app),
    }
}

fn against_trunk(overview: Overview, contract: Option<&ContractId>, app: &App) -> Result<(), CliError> {
    let mut changes = overview.changes;
    changes.retain(|change| contract.is_none_or(|id| change.contract == *id));
    let text = match (changes.is_empty(), contract) {
        (false, _) => Table::of(&changes, add_change).to_string(),
        (true, Some(id)) => clean(&format!("This branch does not change {id}.")),
        (true, None) => "This branch changes no contract.".to_owned(),
    };
    app.print_as(&json!({ "changes": changes }), text)
}

fn add_change(change: &Change, table: &mut Table) {
    let sign = match change.kind {
        ChangeKind::Added { .. } => '+',
        ChangeKind::Dropped => '-',
        _ => '~',
    };
    let source = change.sources.first().map(|path| format!(" ({path})")).unwrap_or_default();
    table.row([&because(format_args!("{sign} {change}{source}"), change.reason.as_deref())]);
}

fn between_versions(contract: &ContractId, from: u64, to: u64, latest: u64, app: &App) -> Result<(), CliError> {
    if from.max(to) > latest {
        let message = format!("{contract} has no v{}: its latest version is v{latest}", from.max(to));
        return Err(CliError::hinted(
            message,
            "`datum show` lists a contract's versions, which are not the workspace's",
        ));
    }
    if from > to {
        return Err(CliError::hinted(format!("v{from} comes after v{to}"), "name the earlier version first"));
    }
    let mut range = History::open(app)?.versions(contract)?;
    // What the trunk had from the start is a v1 that no event made.
    if from == 0 && to > 0 && range.first().is_none_or(|first| first.version > 1) {
        return Err(CliError::new(format!("{contract} has no v0: it was at v1 when Datum first saw it")));
    }
    range.retain(|it| from < it.version && it.version <= to);
    // A change and its withdrawal, both in the range, cancel out.
    let stands = |version: &&Version| range.iter().filter(|other| other.id == version.id).count() == 1;
    let versions: Vec<_> = range.iter().filter(stands).collect();
    let text = match versions.is_empty() {
        true => clean(&format!("{contract} is the same in v{from} and v{to}.")),
        false => Table::of(versions.iter().copied(), Version::add_row).to_string(),
    };
    app.print_as(&json!({ "contract": contract, "from": from, "to": to, "versions": versions }), text)
}

fn parse_version(text: &str) -> Result<u64, &'static str> {
    text.strip_prefix(['v', 'V']).unwrap_or(text).parse().map_err(|_| "use a version such as v2")
}
