use std::convert::Infallible;
use std::io::{self, Write};
use std::time::Duration;

use datum_client::{Client, ClientError};
use datum_core::WorkspaceId;

use super::log::Filter;
use crate::app::App;
use crate::error::CliError;
use crate::history::{History, Selection};
use crate::signals::stop_requested;
use crate::view::EventView;

const RETRY: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = "It runs until Ctrl-C. If the bus goes away it waits, and then misses nothing.")]
pub struct Args {
    /// How many past events to print first
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 10)]
    limit: usize,
    /// Print every event after this sequence number
    #[arg(long, value_name = "SEQ", conflicts_with = "limit")]
    after: Option<u64>,
    #[command(flatten)]
    filter: Filter,
}

struct Watcher<'a> {
    app: &'a App,
    client: Client,
    workspace: WorkspaceId,
    selection: Selection,
    /// The last event that was printed or passed over.
    seq: u64,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let selection = args.filter.resolve(app)?;
    let history = History::open(app)?;
    let stop = history.runtime.block_on(async { stop_requested() })?;
    let head = history.head()?;
    if args.after.is_none() {
        for envelope in history.up_to(head, &selection, args.limit)? {
            app.print(&EventView::from(envelope))?;
        }
    }
    let History { client, workspace, runtime } = history;
    let watcher = Watcher { app, client, workspace, selection, seq: args.after.unwrap_or(head) };
    runtime.block_on(async {
        tokio::select! {
            () = stop => Ok(()),
            Err(error) = watcher.follow() => Err(error),
        }
    })
}

impl Watcher<'_> {
    async fn follow(mut self) -> Result<Infallible, CliError> {
        loop {
            if let Some(mut events) = unless_away(self.client.follow(&self.workspace, self.seq).await)? {
                while let Some(envelope) = unless_away(events.next().await.transpose())?.flatten() {
                    self.seq = envelope.seq;
                    if self.selection.admits(&envelope) {
                        self.app.print(&EventView::from(envelope))?;
                    }
                }
                writeln!(io::stderr(), "The bus is away. Waiting for it.")?;
            }
            tokio::time::sleep(RETRY).await;
            self.find_bus()?;
        }
    }

    /// A solo bus may come back on another port. A station that was stopped stays stopped.
    fn find_bus(&mut self) -> Result<(), CliError> {
        let control = self.app.control();
        if control.running().is_some()
            && let Ok(access) = control.bus(&self.app.context()?)
        {
            self.client = Client::new(access.endpoint)?;
        }
        Ok(())
    }
}

/// `None` for an outage, which may pass. Any other error would only happen again.
fn unless_away<T>(answer: Result<T, ClientError>) -> Result<Option<T>, ClientError> {
    match answer {
        Err(ClientError::Unreachable { .. }) => Ok(None),
        Err(ClientError::Problem(problem)) if problem.status >= 500 => Ok(None),
        other => other.map(Some),
    }
}
