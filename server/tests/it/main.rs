mod access;
mod appending;
mod daemons;
mod following;
mod history;
mod loading;
mod nodes;
mod outages;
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
mod tls;
mod watched;
