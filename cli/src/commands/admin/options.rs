//! Options that several commands take.

use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use datum_checkout::{Checkout, Location};
use datum_core::WorkspaceId;
use datum_core::api::{LARGEST_PAGE, PageQuery, Role};

use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
pub struct InWorkspace {
    /// The workspace, by default this checkout's
    #[arg(short, long, global = true)]
    workspace: Option<WorkspaceId>,
}

impl InWorkspace {
    pub fn resolve(self, app: &App) -> Result<WorkspaceId, CliError> {
        self.workspace.map_or_else(|| current_workspace(app), Ok)
    }
}

pub fn current_workspace(app: &App) -> Result<WorkspaceId, CliError> {
    let location = Location::find(&app.context()?.cwd).ok_or_else(|| {
        let hint = "run this in a checkout, or name one of those that `datum admin workspaces` lists";
        CliError::hinted("no workspace is named, and this folder is not in a git checkout", hint)
    })?;
    Ok(Checkout::unread(location).map_err(CliError::new)?.workspace)
}

#[derive(clap::Args)]
pub struct OnStream {
    #[command(flatten)]
    place: InWorkspace,
    /// The organisation's own stream: its members, invites and tokens
    #[arg(long, conflicts_with = "workspace")]
    org: bool,
}

impl OnStream {
    /// `None` for the organisation's.
    pub fn resolve(self, app: &App) -> Result<Option<WorkspaceId>, CliError> {
        (!self.org).then(|| self.place.resolve(app)).transpose()
    }
}

/// A page of history: the latest, unless it is told where to start.
#[derive(clap::Args)]
pub struct Paging {
    /// How many to print, at most 1000
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=LARGEST_PAGE as u64))]
    limit: usize,
    /// Start after this sequence number, in place of ending at the latest
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// End before this sequence number
    #[arg(long, value_name = "SEQ")]
    before: Option<u64>,
}

impl Paging {
    pub fn query(&self) -> PageQuery {
        let Self { limit, after, before } = *self;
        PageQuery { after, before, newest_first: after.is_none(), limit: Some(limit) }
    }
}

#[derive(clap::Args)]
pub struct Confirmation {
    /// Repeat the name here, in place of typing it when asked
    #[arg(long, value_name = "NAME")]
    confirm: Option<String>,
}

impl Confirmation {
    /// Succeeds once the user has repeated `name`, which is that of a `noun` such as "workspace".
    pub fn obtain(self, noun: &str, name: &str) -> Result<(), CliError> {
        let typed = match self.confirm {
            Some(given) => given,
            None if io::stdin().is_terminal() => {
                eprint!("This erases the {noun} {name} and all its history, for good.\nType its name to go on: ");
                io::stdin().lines().next().transpose()?.unwrap_or_default()
            }
            None => {
                let message = format!("erasing the {noun} {name} cannot be undone, and there is no terminal to ask on");
                return Err(CliError::hinted(message, format!("add --confirm {name}")));
            }
        };
        match typed.trim() {
            typed if typed == name => Ok(()),
            typed => Err(CliError::new(format!("{typed:?} is not {name:?}, so nothing was erased"))),
        }
    }
}

pub fn role_parser() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::ALL.map(Role::as_str)).try_map(|name| name.parse::<Role>())
}

/// A duration of a second or more. Any upper bound is the bus's to apply.
pub fn parse_span(text: &str) -> Result<Duration, &'static str> {
    match humantime::parse_duration(text) {
        Ok(span) if span.as_secs() == 0 => Err("use at least a second"),
        Ok(span) => Ok(span),
        Err(_) => Err("use a number and a unit, such as 30m, 12h or 7d"),
    }
}
