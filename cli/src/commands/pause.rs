use std::time::Duration;

use datum_core::limits::LONGEST_PAUSE;
use serde_json::json;

use crate::app::App;
use crate::error::CliError;
use crate::render::span;

#[derive(clap::Args)]
#[command(after_help = "It works with the bus away too.\n\n\
    Examples:\n  datum pause 1h --why \"production is down\"\n  datum pause --resume")]
pub struct Args {
    /// For how long, such as 30m or 2h. At most 7 days
    #[arg(required_unless_present = "resume", requires = "why", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// The reason, which goes in the log
    #[arg(long, value_name = "REASON")]
    why: Option<String>,
    /// End the pause now
    #[arg(long, conflicts_with_all = ["duration", "why"])]
    resume: bool,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let (control, context) = (app.control(), app.context()?);
    let Some((duration, why)) = args.duration.zip(args.why) else {
        let resumed = control.resume(&context)?;
        let text = if resumed.result { "The fence and the guard are back on." } else { "This clone was not paused." };
        return app.print_report(resumed.delivered, json!({ "resumed": resumed.result }), text);
    };
    let paused = control.pause(&context, duration, why)?;
    let text = format!(
        "The fence and the guard are off in this clone for {}. `datum pause --resume` ends that.",
        span(duration)
    );
    app.print_report(paused.delivered, json!({ "pause": paused.result }), text)
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    match humantime::parse_duration(text) {
        Ok(duration) if duration > LONGEST_PAUSE => Err("a pause lasts at most 7 days"),
        Ok(duration) if duration.as_secs() == 0 => Err("a pause lasts at least a second"),
        Ok(duration) => Ok(duration),
        Err(_) => Err("use a number and a unit, such as 30m, 2h or 1d"),
    }
}
