//! A hot stream's upkeep: ending leases, saving snapshots and leaving memory. It sleeps in between.

use std::sync::Arc;
use std::time::Duration;

use datum_core::Projection;
use tokio::time::{Instant, sleep, timeout};

use super::{Bus, HotStream, Order, now};

/// Keeps a busy stream from waking its keeper for every commit.
const REST: Duration = Duration::from_millis(250);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);

pub(super) async fn keep<P: Projection>(bus: Arc<Bus<P>>, stream: Arc<HotStream<P>>) {
    bus.stopping.run_until_cancelled(keep_until_idle(&bus, &stream)).await;
}

async fn keep_until_idle<P: Projection>(bus: &Bus<P>, stream: &Arc<HotStream<P>>) {
    let mut commits = stream.hot.subscribe();
    let mut last_idle_check = Instant::now();
    loop {
        sleep(REST).await;
        commits.mark_unchanged();
        if stream.check().is_err() {
            // A halted stream is tried again after a while, since its log may have been put right.
            sleep(REST_AFTER_FAILURE).await;
            bus.evict_if_unheld_or_ended(stream);
            return;
        }
        if !expire_if_due(bus, stream).await {
            sleep(REST_AFTER_FAILURE).await;
        }
        stream.snapshot_if_behind_by(bus.tuning.snapshot_every).await;

        if last_idle_check.elapsed() >= bus.tuning.idle {
            last_idle_check = Instant::now();
            if !stream.take_used() && bus.evict_if_unheld_or_ended(stream) {
                stream.snapshot_if_behind_by(1).await;
                return;
            }
        }

        // The idle check also bounds how late a lease ends after the machine has slept.
        let until_idle_check = bus.tuning.idle.saturating_sub(last_idle_check.elapsed());
        let until_expiry = until_expiry(stream).unwrap_or(Duration::MAX);
        let _ = timeout(until_idle_check.min(until_expiry), commits.changed()).await;
    }
}

/// False if that failed.
pub(super) async fn expire_if_due<P: Projection>(bus: &Bus<P>, stream: &Arc<HotStream<P>>) -> bool {
    if until_expiry(stream) != Some(Duration::ZERO) {
        return true;
    }
    let outcome = bus.submit(stream.clone(), vec![Order::expire()]).await;
    outcome.inspect_err(|error| tracing::warn!(stream = %stream.key, %error, "cannot end leases")).is_ok()
}

fn until_expiry<P: Projection>(stream: &HotStream<P>) -> Option<Duration> {
    stream.check().ok()?;
    Some(stream.state().next_expiry()?.since(now()))
}
