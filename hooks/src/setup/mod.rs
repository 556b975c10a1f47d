//! Wiring Datum into agent clients, and checking that the wiring holds.

mod agents;
mod claude;
mod document;
mod executable;
mod finding;
mod install;
mod plan;
mod wiring;

pub use claude::ClaudeCode;
pub use finding::{Finding, Level, edit_command, quoted};
pub use install::{check_wiring, install, locate, uninstall};
pub use plan::{Action, Plan, Touched};
