use crate::app::App;
use crate::bus;
use crate::error::CliError;

pub fn run(app: &App) -> Result<(), CliError> {
    bus::log_to_stderr();
    Ok(datum_hooks::station::run(app.home.clone(), bus::solo_host())?)
}
