//! The thin hook that agents run, and the station that answers it.
//!
//! The hook only carries bytes to the station and back. The station reads checkouts, keeps a replica
//! of each workspace, and decides the fence and the guard.

pub mod api;
mod control;
mod dialect;
mod home;
pub mod hook;
mod launch;
pub mod logins;
mod protocol;
pub mod setup;
pub mod solo;
pub mod station;
pub mod text;

pub use control::Control;
pub use home::Home;
