//! Takes in what other processes commit: at once on a hint, and otherwise at the next poll.

use std::sync::Arc;

use datum_core::{Projection, StreamKey};
use futures_util::{StreamExt, stream};

use super::replay::Source;
use super::{Bus, BusError, HotStream};

const HINTS_PER_ROUND: usize = 64;
const TAILS_AT_ONCE: usize = 4;

pub(super) async fn keep_up<P: Projection>(bus: Arc<Bus<P>>) {
    bus.stopping.run_until_cancelled(async { tokio::join!(heed_hints(&bus), poll(&bus)) }).await;
}

async fn heed_hints<P: Projection>(bus: &Bus<P>) {
    let mut hints = bus.storage.hints().ready_chunks(HINTS_PER_ROUND);
    while let Some(hints) = hints.next().await {
        let mut keys: Vec<StreamKey> = hints.concat();
        keys.sort();
        keys.dedup();
        let hinted = {
            let streams = bus.streams();
            keys.iter().filter_map(|key| streams.get(key)).cloned().collect()
        };
        // The poll reports a failure, and makes up for it.
        drop(catch_up(bus, hinted).await);
    }
}

async fn poll<P: Projection>(bus: &Bus<P>) {
    let Some(period) = bus.tuning.poll else { return };
    let mut was_failing = false;
    loop {
        tokio::time::sleep(period).await;
        let all = bus.streams().values().cloned().collect();
        let outcome = catch_up(bus, all).await;
        match &outcome {
            Err(error) if !was_failing => tracing::warn!(%error, "cannot poll the log"),
            Ok(()) if was_failing => tracing::info!("the log answers again"),
            _ => {}
        }
        was_failing = outcome.is_err();
    }
}

/// One query finds which of the streams have moved.
async fn catch_up<P: Projection>(bus: &Bus<P>, mut streams: Vec<Arc<HotStream<P>>>) -> Result<(), BusError> {
    streams.retain(|stream| stream.loaded.initialized() && stream.check().is_ok());
    if streams.is_empty() {
        return Ok(());
    }
    let known: Vec<_> = streams.iter().map(|stream| stream.projected()).collect();
    let keys: Vec<_> = streams.iter().map(|stream| &stream.key).collect();
    let heads = bus.storage.heads(&keys).await?;

    let mut tails = Vec::new();
    for ((stream, known), head) in streams.iter().zip(known).zip(&heads) {
        let moved_it_itself = (known.state.seq() + 1..=stream.state().seq()).contains(&head.seq);
        if known.head() != *head && !moved_it_itself {
            // A stream that cannot go on has ended itself, and any other is tried at the next poll.
            tails.push(async move { drop(stream.catch_up(known, head, Source::Log(&*bus.storage)).await) });
        }
    }
    stream::iter(tails).buffer_unordered(TAILS_AT_ONCE).count().await;
    Ok(())
}
