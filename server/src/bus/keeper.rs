//! A hot stream's upkeep: ending leases, saving snapshots and leaving memory. It sleeps in between.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::{Bus, HotStream, Order, now};

/// Keeps a busy stream from waking its keeper for every commit.
const REST: Duration = Duration::from_millis(250);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);

pub(super) async fn keep(bus: Arc<Bus>, stream: Arc<HotStream>) {
    bus.stopping.run_until_cancelled(keep_until_idle(&bus, &stream)).await;
}

async fn keep_until_idle(bus: &Bus, stream: &Arc<HotStream>) {
    let mut commits = stream.hot.subscribe();
    let mut last_idle_check = Instant::now();
    loop {
        sleep(REST).await;
        commits.mark_unchanged();
        if !expire_if_due(bus, stream).await {
            sleep(REST_AFTER_FAILURE).await;
        }
        stream.snapshot_if_behind_by(bus.tuning.snapshot_every).await;

        if last_idle_check.elapsed() >= bus.tuning.idle {
            last_idle_check = Instant::now();
            if !stream.take_used() && bus.evict_if_unheld(stream) {
                return stream.snapshot_if_behind_by(1).await;
            }
        }

        // The idle check also bounds how late a lease ends after the machine has slept.
        let until_idle_check = bus.tuning.idle.saturating_sub(last_idle_check.elapsed());
        let until_expiry = until_expiry(stream).unwrap_or(Duration::MAX);
        let _ = timeout(until_idle_check.min(until_expiry), commits.changed()).await;
    }
}

/// False if that failed.
pub(super) async fn expire_if_due(bus: &Bus, stream: &Arc<HotStream>) -> bool {
    if until_expiry(stream) != Some(Duration::ZERO) {
        return true;
    }
    let outcome = bus.submit(stream.clone(), vec![Order::expire()]).await;
    outcome.inspect_err(|error| tracing::warn!(stream = %stream.key, %error, "cannot end leases")).is_ok()
}

fn until_expiry(stream: &HotStream) -> Option<Duration> {
    stream.check().ok()?;
    Some(stream.state().next_expiry()?.since(now()))
}
