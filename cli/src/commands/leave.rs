use serde_json::json;

use crate::app::App;
use crate::error::CliError;

pub fn run(app: &App) -> Result<(), CliError> {
    let left = app.control().leave(&app.context()?)?;
    let text = "You have left. Hooks in this clone are silent and its changes are not shared. `datum init` rejoins.";
    app.print_report(left.delivered, json!({ "left": true }), text)
}
