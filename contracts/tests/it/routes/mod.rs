//! Routes: how they are read, what counts as a change, and which calls use them.

mod changes;
mod reading;
mod uses;
