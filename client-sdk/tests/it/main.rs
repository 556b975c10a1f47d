mod client;
mod outages;
mod overlay;
mod relay;
mod reopening;
#[path = "../../../core/tests/it/samples.rs"]
mod samples;
mod strangers;
mod support;
