use std::num::NonZeroUsize;

use clap::builder::PossibleValuesParser;
use serde_json::json;

use crate::app::App;
use crate::contract_name;
use crate::error::CliError;
use crate::history::{History, Selection};
use crate::view::{EVENT_KINDS, EventView};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  datum log --contract db.users\n  datum log --kind write_denied -n 100")]
pub struct Args {
    /// How many events to print
    #[arg(short = 'n', long, value_name = "COUNT", default_value = "20")]
    limit: NonZeroUsize,
    /// Start after this sequence number, in place of ending at the latest
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    #[command(flatten)]
    filter: Filter,
}

/// The options that `log` and `watch` share.
#[derive(clap::Args)]
pub struct Filter {
    /// Only events of this kind. Repeat it, or use commas, for more
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(EVENT_KINDS))]
    kinds: Vec<String>,
    /// Only changes to this contract
    #[arg(long)]
    contract: Option<String>,
    /// Include bookkeeping, such as renewed leases
    #[arg(long)]
    all: bool,
}

impl Filter {
    pub fn resolve(self, app: &App) -> Result<Selection, CliError> {
        let contract = self.contract.map(|name| contract_name::resolve(&app.overview()?, &name)).transpose()?;
        Ok(Selection { hide_bookkeeping: !self.all && self.kinds.is_empty(), kinds: self.kinds, contract })
    }
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let selection = args.filter.resolve(app)?;
    let history = History::open(app)?;
    let events = match args.after {
        Some(seq) => history.after(seq, &selection, args.limit.get())?,
        None => history.up_to(history.head()?, &selection, args.limit.get())?,
    };
    let events: Vec<_> = events.into_iter().map(EventView::from).collect();
    let lines: Vec<_> = events.iter().map(EventView::to_string).collect();
    let text = if lines.is_empty() { "No events match.".to_owned() } else { lines.join("\n") };
    app.print_as(&json!({ "events": events }), text)
}
