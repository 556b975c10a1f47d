//! Ending cleanly when asked to.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

/// Completes on Ctrl-C or `SIGTERM`. From this call on, neither kills the process.
pub fn stop_requested() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
