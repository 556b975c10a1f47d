mod access;
mod appending;
mod following;
mod history;
mod loading;
mod postgres;
#[path = "../../../core/tests/it/samples.rs"]
mod samples;
#[path = "../../../core/tests/it/scripts.rs"]
mod scripts;
mod sqlite;
mod storage_suite;
mod support;
mod watched;
