//! Tests that launch the binary, each on a sealed machine of its own.

mod admin;
mod claude;
mod clones;
mod contracts;
mod demo;
mod events;
mod fence;
mod guard;
mod lifecycle;
mod network;
mod notices;
mod odd_input;
mod offline;
mod reference;
mod reports;
mod serve;
mod setup;
mod sign_in;
mod station;
mod status;
mod support;
mod team_support;
mod teams;
mod usage;
mod why;
