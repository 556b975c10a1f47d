mod access;
mod admin;
mod appending;
mod daemons;
mod fixtures;
mod following;
mod history;
mod limits;
mod loading;
mod nodes;
mod openapi;
mod outages;
mod permissions;
mod postgres;
mod proxy;
mod queueing;
#[path = "../../../core/tests/it/samples.rs"]
mod samples;
#[path = "../../../core/tests/it/scripts.rs"]
mod scripts;
mod sqlite;
mod storage_suite;
mod support;
mod team;
mod tls;
mod tokens;
mod watched;
