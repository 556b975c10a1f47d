//! Starts the solo bus, inside the station or in the foreground.

use std::sync::Arc;

use datum_hooks::solo::{Host, Hosting};
use datum_server::{Server, SoloOptions};

/// The station cannot depend on the server, so it is handed this.
pub fn solo_host() -> Host {
    Arc::new(|Hosting { log, token, listener, shutdown }| {
        Box::pin(async move {
            let server = Server::solo(SoloOptions { log, token }).await.map_err(|error| error.to_string())?;
            server.serve(listener, shutdown).await.map_err(|error| error.to_string())
        })
    })
}

/// Sends the station's and the bus's diagnostics to standard error.
pub fn log_to_stderr() {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
}
