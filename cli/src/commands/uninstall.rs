//! `datum uninstall`: undoes `datum init`.

use std::fmt::{self, Display};

use datum_checkout::Settings;
use datum_hooks::setup;
use serde::Serialize;

use super::init::FileChanges;
use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
#[command(after_help = "This changes files that the team shares. To opt out alone, run `datum leave`.")]
pub struct Args {}

#[derive(Serialize)]
struct Uninstalled {
    #[serde(flatten)]
    changes: FileChanges,
    warnings: Vec<String>,
}

pub fn run(_: Args, app: &App) -> Result<(), CliError> {
    let context = app.context()?;
    let location = setup::locate(&context.cwd)?;
    let plan = setup::uninstall(&location)?;
    let mut warnings = Vec::new();
    // A station that does not work is a reason to uninstall, so it must not prevent it.
    if Settings::exist(&location.root)
        && let Err(failure) = app.control().leave(&context)
    {
        warnings.push(format!("this clone's changes will fence others until they lapse: {failure}"));
    }
    let touched = plan.apply()?;
    if Settings::exist(&location.root) {
        warnings.push("datum.json was edited, so it is kept".to_owned());
    }
    app.print(&Uninstalled { changes: FileChanges { root: location.root, touched }, warnings })
}

impl Display for Uninstalled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.changes)?;
        self.warnings.iter().try_for_each(|warning| writeln!(out, "warning: {warning}"))
    }
}
