use clap::{ArgGroup, ValueHint};
use datum_core::{Claim, ContractId};
use datum_hooks::text::clean;
use serde_json::json;

use crate::app::App;
use crate::contract_name;
use crate::error::CliError;
use crate::view::work;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").args(["task", "files", "contracts", "release"]).required(true).multiple(true))]
#[command(
    after_help = "A claim locks nothing: an agent that edits a claimed file gets a note. Edits claim their files \
    by themselves.\n\nExample:\n  datum claim \"Send receipts\" --file 'src/mail/**' --contract db.users"
)]
pub struct Args {
    /// What you are doing, in a few words
    task: Option<String>,
    /// A file or glob to claim. Repeat it for more
    #[arg(short, long = "file", value_name = "PATH", value_hint = ValueHint::AnyPath)]
    files: Vec<String>,
    /// A contract to claim. Repeat it for more
    #[arg(short, long = "contract", value_name = "CONTRACT")]
    contracts: Vec<String>,
    /// Give up the whole claim
    #[arg(long, conflicts_with_all = ["task", "files", "contracts"])]
    release: bool,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let (control, context) = (app.control(), app.context()?);
    if args.release {
        let released = control.release(&context)?;
        return app.print_report(released.delivered, json!({ "claim": Claim::default() }), "Released your claim.");
    }
    if args.task.as_ref().is_some_and(|task| task.trim().is_empty()) {
        return Err(CliError::hinted("the task is empty", "`datum claim --release` gives up a claim"));
    }
    let claim = Claim { task: args.task, files: args.files, contracts: contracts(&args.contracts, app)? };
    let claimed = control.claim(&context, claim)?;
    let claim = &claimed.result.claim;
    let text = clean(&format!("Claimed {}.", work(claim, &[])));
    app.print_report(claimed.delivered, json!({ "claim": claim }), text)
}

fn contracts(names: &[String], app: &App) -> Result<Vec<ContractId>, CliError> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let overview = app.overview()?;
    // A full id may name a contract that the task is about to create.
    let resolve = |name: &String| contract_name::resolve(&overview, name).or_else(|error| name.parse().or(Err(error)));
    names.iter().map(resolve).collect()
}
