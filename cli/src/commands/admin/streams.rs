//! Commands on whole streams: exporting and replaying them.

use std::io::{self, IsTerminal, Write};

use datum_core::WorkspaceId;
use serde_json::json;

use super::options::OnStream;
use super::output::or_else;
use crate::account::Account;
use crate::app::{App, escape_controls};
use crate::error::CliError;

#[derive(clap::Args)]
#[command(after_help = "An export that is cut short exits 1.\n\nExample:\n  datum admin audit > acme.jsonl")]
pub struct AuditArgs {
    /// Only this workspace, in place of the organisation and all its workspaces
    #[arg(short, long)]
    workspace: Option<WorkspaceId>,
}

pub fn audit(args: AuditArgs, app: &App) -> Result<(), CliError> {
    let Account { client, runtime, .. } = Account::open(app)?;
    let mut export = runtime.block_on(client.audit(args.workspace.as_ref()))?;
    let (mut stdout, mut unwritten) = (io::stdout().lock(), Vec::new());
    while let Some(chunk) = runtime.block_on(export.chunk())? {
        // Whole lines only, so that an export that is cut short still parses.
        let whole = chunk.iter().rposition(|&byte| byte == b'\n').map(|end| unwritten.len() + end + 1);
        unwritten.extend(chunk);
        let lines: Vec<_> = unwritten.drain(..whole.unwrap_or(0)).collect();
        if stdout.is_terminal() {
            String::from_utf8_lossy(&lines)
                .lines()
                .try_for_each(|line| writeln!(stdout, "{}", escape_controls(line)))?;
        } else {
            stdout.write_all(&lines)?;
        }
    }
    if unwritten.is_empty() { Ok(()) } else { Err(CliError::new("the export ended in the middle of an event")) }
}

pub fn rebuild(stream: OnStream, app: &App) -> Result<(), CliError> {
    let (Account { client, runtime, .. }, workspace) = (Account::open(app)?, stream.resolve(app)?);
    let seq = runtime.block_on(client.rebuild(workspace.as_ref()))?;
    let text = format!("Rebuilt {} from its log, up to event {seq}.", or_else(workspace.as_ref(), "the organisation"));
    app.print_as(&json!({ "workspace": workspace, "seq": seq }), text)
}
