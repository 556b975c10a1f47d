//! A throwaway machine with real git clones, a real station and scripted agents. The demo and the tests share it.

mod agent;
mod machine;
mod reply;

pub use agent::Agent;
pub use machine::{Files, Machine, Run, free_port, put};
pub use reply::Reply;
