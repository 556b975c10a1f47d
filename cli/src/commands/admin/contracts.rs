//! Contracts and their versions.

use std::fmt;

use datum_core::ContractId;
use datum_core::api::{ContractInfo, ContractVersion};
use datum_hooks::text::clean;

use super::options::{InWorkspace, Paging};
use super::output::{Listed, Paged, or_else, print_list, print_page};
use crate::account::Account;
use crate::app::App;
use crate::commands::show::members;
use crate::error::CliError;
use crate::render::{Table, because, few, utc};
use crate::view::ChangeView;

#[derive(clap::Args)]
pub struct Args {
    /// The id of one to show, such as db.users
    contract: Option<ContractId>,
    #[command(flatten)]
    place: InWorkspace,
}

#[derive(clap::Args)]
pub struct VersionsArgs {
    /// Its id, such as db.users
    contract: ContractId,
    #[command(flatten)]
    place: InWorkspace,
    #[command(flatten)]
    paging: Paging,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let (Account { client, runtime, .. }, workspace) = (Account::open(app)?, args.place.resolve(app)?);
    let Some(id) = args.contract else {
        let contracts = runtime.block_on(client.contracts(&workspace))?;
        return print_list(app, &contracts, format_args!("{workspace} has no contracts."));
    };
    let contract = runtime.block_on(client.contract(&workspace, &id))?;
    app.print_as(&contract, fmt::from_fn(|f| describe(&contract, f)))
}

pub fn versions(VersionsArgs { contract, place, paging }: VersionsArgs, app: &App) -> Result<(), CliError> {
    let (Account { client, runtime, .. }, workspace) = (Account::open(app)?, place.resolve(app)?);
    let page = runtime.block_on(client.contract_versions(&workspace, &contract, &paging.query()))?;
    print_page(app, page, paging.query(), format_args!("No version of {contract} in {workspace} matches."))
}

fn describe(ContractInfo { id, version, trunk, changes }: &ContractInfo, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    writeln!(f, "{}", clean(&format!("{id} is at v{version}")))?;
    match trunk {
        Some(contract) => members(contract).section(f, clean(&format!("On the trunk ({})", contract.source)))?,
        None => writeln!(f, "\nThe trunk does not declare it.")?,
    }
    let changes = changes.iter().map(|tracked| ChangeView::of(tracked));
    Table::of(changes, |change, table| table.row([&change.state, &change])).section(f, "Live changes")
}

impl Listed for ContractInfo {
    const KEY: &str = "contracts";
    const HEADER: &[&str] = &["CONTRACT", "VERSION", "SOURCE", "LIVE CHANGES"];

    fn add_row(&self, table: &mut Table) {
        let source = or_else(self.trunk.as_ref().map(|contract| &contract.source), "-");
        let changes = few(self.changes.iter().map(|tracked| &tracked.change));
        table.row([&self.id, &format_args!("v{}", self.version), &source, &changes]);
    }
}

impl Listed for ContractVersion {
    const KEY: &str = "versions";
    const HEADER: &[&str] = &["SEQ", "VERSION", "WHEN", "STEP", "WHO", "BRANCH", "CHANGE"];

    fn add_row(&self, table: &mut Table) {
        let (version, step) = (format!("v{}", self.version), self.event.trim_start_matches("change_"));
        let (branch, change) = (or_else(self.branch.as_ref(), "-"), because(&self.change, self.why.as_deref()));
        table.row([&self.seq, &version, &utc(self.at), &step, &self.by.name, &branch, &change]);
    }
}

impl Paged for ContractVersion {
    fn seq(&self) -> u64 {
        self.seq
    }
}
