//! Starts the solo bus, inside the station or in the foreground, and sets where a bus's diagnostics go.

use std::sync::Arc;

use datum_hooks::solo::{Host, Hosting};
use datum_server::{Server, SoloOptions};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// The station cannot depend on the server, so it is handed this.
pub fn solo_host() -> Host {
    Arc::new(|Hosting { log, token, listener, shutdown }| {
        Box::pin(async move {
            let server = Server::solo(SoloOptions { log, token }).await.map_err(|error| error.to_string())?;
            server.serve(listener, shutdown).await.map_err(|error| error.to_string())
        })
    })
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Sends the station's and the bus's diagnostics to standard error, as text.
pub fn log_to_stderr() {
    log_to_stderr_as(LogFormat::Text);
}

pub fn log_to_stderr_as(format: LogFormat) {
    let wanted = std::env::var("DATUM_LOG").unwrap_or_default();
    let filter = log_filter(&wanted);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    let is_understood = filter.is_some();
    tracing_subscriber::registry().with(lines).with(filter.unwrap_or_else(everything_at_info)).init();
    if !is_understood {
        tracing::warn!("DATUM_LOG={wanted:?} is ignored: use error, warn, info, debug, or TARGET=LEVEL with commas");
    }
}

fn everything_at_info() -> Targets {
    Targets::new().with_default(LevelFilter::INFO)
}

/// `Targets` alone would take a mistyped level for a target's name, and then log nothing at all.
fn log_filter(wanted: &str) -> Option<Targets> {
    let mut directives = wanted.split(',').map(str::trim).filter(|directive| !directive.is_empty());
    directives.try_fold(everything_at_info(), |filter, directive| match directive.split_once('=') {
        Some((target, level)) => Some(filter.with_target(target, level.parse::<LevelFilter>().ok()?)),
        None => Some(filter.with_default(directive.parse::<LevelFilter>().ok()?)),
    })
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    #[test]
    fn a_target_can_be_louder_than_the_rest() {
        let filter = log_filter("warn, datum_server=debug").unwrap();
        assert!(filter.would_enable("datum_server::bus", &Level::DEBUG));
        assert!(!filter.would_enable("hyper", &Level::INFO));
    }

    #[test]
    fn the_default_is_info_and_a_mistyped_level_is_noticed() {
        assert_eq!(log_filter("").unwrap().default_level(), Some(LevelFilter::INFO));
        assert!(log_filter("verbose").is_none() && log_filter("hyper=loud").is_none());
    }
}
