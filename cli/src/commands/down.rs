use serde_json::json;

use crate::app::App;
use crate::error::CliError;

pub fn run(app: &App) -> Result<(), CliError> {
    let stopped = app.control().down()?;
    let text = match stopped {
        true => "Stopped the station. The next hook starts it again; `datum pause` turns the fence off.",
        false => "No station is running.",
    };
    app.print_as(&json!({ "stopped": stopped }), text)
}
