//! Prints the demo as it happens, or as one JSON document at its end.

use std::io::{self, IsTerminal};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use crate::app::App;
use crate::error::CliError;
use crate::signals::stop_requested;

/// Time for a person to read one step.
const BEAT: Duration = Duration::from_millis(500);
const WIDTH: usize = 100;
const MARGIN: &str = "        | ";

pub struct Narrator<'a> {
    app: &'a App,
    steps: Vec<Step>,
    interruption: JoinHandle<()>,
    _signal_listener: Runtime,
}

#[derive(Serialize)]
struct Step {
    who: &'static str,
    did: String,
    outcome: &'static str,
    /// What Datum told the agent.
    told: String,
}

impl<'a> Narrator<'a> {
    pub fn new(app: &'a App) -> io::Result<Self> {
        let runtime = Runtime::new()?;
        let interruption = runtime.spawn(runtime.block_on(async { stop_requested() })?);
        Ok(Self { app, steps: Vec::new(), interruption, _signal_listener: runtime })
    }

    pub fn say(&self, text: &str) -> Result<(), CliError> {
        if self.interruption.is_finished() {
            return Err(interrupted());
        }
        if self.app.json {
            return Ok(());
        }
        self.app.print(&text)?;
        if io::stdout().is_terminal() {
            std::thread::sleep(BEAT);
        }
        Ok(())
    }

    pub fn scene(&self, title: &str) -> Result<(), CliError> {
        self.say(&format!("\n{title}"))
    }

    pub fn step(
        &mut self,
        who: &'static str,
        did: String,
        outcome: &'static str,
        told: String,
    ) -> Result<(), CliError> {
        let quoted = textwrap::indent(&textwrap::fill(&told, WIDTH - MARGIN.len()), MARGIN);
        self.say(&format!("  {who:<5} {did:<75} {outcome}\n{quoted}"))?;
        self.steps.push(Step { who, did, outcome, told });
        Ok(())
    }

    pub fn finish(self, outcome: Result<(), CliError>) -> Result<(), CliError> {
        // Ctrl-C reaches git and the hooks too, and their failure is not the news.
        outcome.map_err(|error| if self.interruption.is_finished() { interrupted() } else { error })?;
        let text = "\nThe stale write never reached the disk. The station is stopped and the folder is deleted.\n\
            To fence your own agents, run `datum init` in a repository.";
        self.app.print_as(&json!({ "steps": self.steps }), text)
    }
}

fn interrupted() -> CliError {
    CliError::new("the demo was interrupted, and has cleaned up")
}
