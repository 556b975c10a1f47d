//! `datum init`: wires the hooks into a checkout, and joins its workspace.

use std::fmt::{self, Display};
use std::path::PathBuf;

use datum_core::WorkspaceId;
use datum_hooks::setup::{self, Action, ClaudeCode, Finding, Touched};
use serde::Serialize;

use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
#[command(after_help = "Given here, --bus-url is saved in datum.json. DATUM_BUS_URL never is.")]
pub struct Args {}

#[derive(Serialize)]
struct Joined {
    #[serde(flatten)]
    changes: FileChanges,
    workspace: WorkspaceId,
    contracts: usize,
    /// Why nothing reaches the bus yet.
    bus_problem: Option<String>,
    /// Watched files that could not be read.
    unread: Vec<String>,
    /// What still keeps the hooks from running.
    problems: Vec<Finding>,
}

/// What a command did to a checkout's files.
#[derive(Serialize)]
pub struct FileChanges {
    pub root: PathBuf,
    pub touched: Vec<Touched>,
}

pub fn run(_: Args, app: &App) -> Result<(), CliError> {
    let context = app.context()?;
    let location = setup::locate(&context.cwd)?;
    // The variable is one person's override, and datum.json is the whole team's.
    let was_typed = std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"--bus-url"));
    let touched = setup::install(&location, app.bus_url.as_deref().filter(|_| was_typed))?.apply()?;
    let overview = app.control().join(&context).map_err(|mut failure| {
        failure.message = format!("the hooks are in place, but joining failed: {}", failure.message);
        failure
    })?;
    let problems = ClaudeCode::read(&location, &context.cwd).check().into_iter().filter(Finding::is_problem).collect();
    app.print(&Joined {
        changes: FileChanges { root: location.root, touched },
        workspace: overview.workspace,
        contracts: overview.surface.contracts.len(),
        bus_problem: overview.link.problem,
        unread: overview.problems,
        problems,
    })
}

impl Display for Joined {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.contracts == 1 { "" } else { "s" };
        write!(out, "{}", self.changes)?;
        writeln!(out, "Joined {}. This checkout declares {} contract{plural}.", self.workspace, self.contracts)?;
        if self.changes.touched.iter().any(|file| file.path.ends_with(datum_checkout::PROJECT_FILE)) {
            writeln!(out, "Commit datum.json and .claude/settings.json, then start a new Claude Code session.")?;
        }
        self.bus_problem.iter().try_for_each(|problem| writeln!(out, "warning: nothing is shared yet: {problem}"))?;
        self.unread.iter().try_for_each(|file| writeln!(out, "warning: {file}"))?;
        self.problems.iter().try_for_each(|problem| writeln!(out, "{problem}"))
    }
}

impl Display for FileChanges {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.touched.is_empty() {
            return writeln!(out, "No file needed a change.");
        }
        self.touched.iter().try_for_each(|Touched { path, action }| {
            let verb = match action {
                Action::Created => "Created",
                Action::Updated => "Updated",
                Action::Removed => "Removed",
            };
            writeln!(out, "{verb} {}", path.strip_prefix(&self.root).unwrap_or(path).display())
        })
    }
}
