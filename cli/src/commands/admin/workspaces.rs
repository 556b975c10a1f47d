use datum_core::WorkspaceId;
use datum_core::api::{WorkspaceInfo, WorkspaceSummary};
use serde_json::json;

use super::options::{Confirmation, current_workspace};
use super::output::{Listed, print_list};
use crate::account::Account;
use crate::app::App;
use crate::error::CliError;
use crate::render::{Table, ago, count};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show a workspace in numbers
    Show {
        /// By default this checkout's
        workspace: Option<WorkspaceId>,
    },
    /// Delete a workspace's history, for good. For owners only
    Erase {
        /// As `datum admin workspaces` lists it
        workspace: WorkspaceId,
        #[command(flatten)]
        confirmation: Confirmation,
    },
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let account = Account::open(app)?;
    let Account { client, runtime, .. } = &account;
    match args.action {
        None => {
            let workspaces = runtime.block_on(client.workspaces())?;
            print_list(app, &workspaces, "No workspaces yet. `datum init` in a repository makes one.")
        }
        Some(Action::Show { workspace }) => {
            let summary = existing(&account, &workspace.map_or_else(|| current_workspace(app), Ok)?)?;
            let WorkspaceSummary { id, seq, version, contracts, live_changes, sessions } = &summary;
            let sizes =
                [count(*contracts, "contract"), count(*live_changes, "live change"), count(*sessions, "session")];
            app.print_as(&summary, format_args!("{id} is at v{version} and event {seq}: {}.", sizes.join(", ")))
        }
        Some(Action::Erase { workspace, confirmation }) => {
            existing(&account, &workspace)?;
            confirmation.obtain("workspace", workspace.as_str())?;
            runtime.block_on(client.erase_workspace(&workspace, workspace.as_str()))?;
            print_erased(app, &workspace)
        }
    }
}

/// To the bus a mistyped name is an empty workspace, which would hide the mistake.
fn existing(account: &Account, workspace: &WorkspaceId) -> Result<WorkspaceSummary, CliError> {
    let Account { client, runtime, .. } = account;
    let summary = runtime.block_on(client.workspace(workspace))?;
    if summary.seq == 0 && runtime.block_on(client.workspaces())?.iter().all(|known| known.id != *workspace) {
        return Err(CliError::hinted(
            format!("there is no workspace {workspace}"),
            "`datum admin workspaces` lists them",
        ));
    }
    Ok(summary)
}

pub fn print_erased(app: &App, workspace: &WorkspaceId) -> Result<(), CliError> {
    app.print_as(&json!({ "erased": { "workspace": workspace } }), format_args!("Erased the workspace {workspace}."))
}

impl Listed for WorkspaceInfo {
    const KEY: &str = "workspaces";
    const HEADER: &[&str] = &["WORKSPACE", "CREATED", "BY"];

    fn add_row(&self, table: &mut Table) {
        table.row([&self.id, &ago(self.created_at), &self.created_by.name]);
    }
}
