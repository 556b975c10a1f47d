//! The main job, played out on a throwaway machine and checked as it goes.

mod narrator;
mod story;

use std::env;

use self::narrator::Narrator;
use crate::app::App;
use crate::error::CliError;
use crate::sandbox::Machine;

pub fn run(app: &App) -> Result<(), CliError> {
    // First, so that from here on Ctrl-C unwinds and the machine cleans up after itself.
    let mut narrator = Narrator::new(app)?;
    let machine = Machine::new(&env::current_exe()?)?;
    let outcome = story::tell(&machine, &mut narrator);
    drop(machine);
    narrator.finish(outcome)
}
