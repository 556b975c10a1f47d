use serde_json::json;

use crate::app::App;
use crate::error::CliError;

pub fn run(app: &App) -> Result<(), CliError> {
    let control = app.control();
    let before = control.running().map(|station| station.pid);
    let station = control.up()?;
    let started = before != Some(station.pid);
    let news = if started { "Started the station" } else { "The station is already running" };
    let text = format!("{news} (datum {}, process {}).", station.version, station.pid);
    app.print_as(
        &json!({ "started": started, "station": station, "log": app.home.station_log().to_string_lossy() }),
        text,
    )
}
