use serde_json::json;

use crate::app::App;
use crate::error::CliError;
use crate::render::Table;
use crate::view::SessionView;

pub fn run(app: &App) -> Result<(), CliError> {
    let overview = app.overview()?;
    let sessions = SessionView::all(&overview);
    let table = Table::of(&sessions, SessionView::add_row).with_header(&["WHO", "AGENT", "BRANCH", "SEEN", "WORK"]);
    let text = match sessions.is_empty() {
        true => "Nobody is at work. A session appears when an agent starts, or with `datum claim`.".to_owned(),
        false => table.to_string(),
    };
    app.print_as(&json!({ "sessions": sessions }), text)
}
