//! Projections: rebuilt after a restart, evicted when idle, and refused when they cannot be trusted.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use datum_core::api::{Receipt, Submission};
use datum_core::{Envelope, StreamKey, Workspace};
use datum_server::Tuning;
use datum_server::storage::{Append, NewEvent, Sqlite, Storage, StoredEvent};
use proptest::prelude::*;

use crate::samples::*;
use crate::scripts::{any_step, seeded};
use crate::support::*;

/// Appends envelopes to `shop` as another release of the bus might.
async fn plant<'a>(log: &Log, envelopes: impl IntoIterator<Item = &'a str>) {
    let (storage, shop) = (Sqlite::open(&log.path()).await.unwrap(), StreamKey::workspace(id("local"), id("shop")));
    let lock = storage.lock(&shop).await.unwrap();
    let after = lock.head().clone();
    let stored = (after.seq + 1..).zip(envelopes).map(|(seq, json)| StoredEvent { seq, json: json.into() });
    let events: Vec<_> = stored.map(|stored| NewEvent { kind: "planted", contract: None, stored }).collect();
    let last: Envelope<serde::de::IgnoredAny> = serde_json::from_str(&events.last().unwrap().stored.json).unwrap();
    lock.commit(&Append { stream: shop, after, events, stamp: last.stamp(), receipts: Vec::new() }).await.unwrap();
    storage.close().await;
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_way_to_rebuild_gives_the_live_projection(steps in prop::collection::vec(any_step(), 20..60)) {
        // One NUL would have the whole request refused.
        let numbered = steps.into_iter().filter(|(_, command)| command.validate().is_ok()).enumerate();
        let script: Vec<_> =
            numbered.map(|(n, (author, command))| Submission { id: id(&n.to_string()), author, command }).collect();
        tokio::runtime::Runtime::new().unwrap().block_on(rebuild_in_every_way(&script));
    }
}

async fn rebuild_in_every_way(script: &[Submission]) {
    let (log, (early, late)) = (Log::new(), script.split_at(script.len() / 2));
    let bus = log.serve().await;
    bus.submit(early).await;
    bus.stop().await;
    let bus = log.serve().await;
    bus.submit(late).await;
    let live = bus.state().await;

    let mut replayed = Workspace::default();
    bus.follow(0).await.burst().await.iter().for_each(|envelope| replayed.apply(envelope));
    assert_eq!(replayed, live, "from the stream");
    bus.crash().await;

    for way in ["from a snapshot and its tail", "from a snapshot alone"] {
        let bus = log.serve().await;
        assert_eq!(bus.state().await, live, "{way}");
        bus.stop().await;
    }
    assert_eq!(log.run("DELETE FROM snapshots").await.unwrap(), 1);
    assert_eq!(log.serve().await.state().await, live, "from the log alone");
}

#[tokio::test]
async fn a_load_replays_only_what_follows_the_snapshot() {
    let log = Log::new();
    let (bus, watch) = log.serve_watched(Tuning { snapshot_every: 10, ..Tuning::default() }).await;
    bus.submit(&decisions(1..=10)).await;
    eventually(async || watch.snapshots_saved.load(SeqCst) == 1).await;
    bus.submit(&decisions(11..=13)).await;
    bus.crash().await;

    let (bus, watch) = log.serve_watched(Tuning::default()).await;
    // The snapshot's last event is read too, to see that it is this log's.
    assert_eq!((bus.state().await.seq, watch.events_read.load(SeqCst)), (13, 4));
}

#[tokio::test]
async fn a_snapshot_that_cannot_be_trusted_is_ignored() {
    let log = Log::new();
    let bus = log.serve().await;
    bus.submit(&decisions(1..=3)).await;
    let live = bus.state().await;
    bus.stop().await;
    for damage in [
        "UPDATE snapshots SET body = '{'",
        "UPDATE snapshots SET body = json_set(body, '$.seq', 4)",
        "UPDATE snapshots SET stamp = 'of another history', body = json_set(body, '$.version', 77)",
        "UPDATE snapshots SET build = 'another', body = json_set(body, '$.version', 77)",
    ] {
        assert_eq!(log.run(damage).await.unwrap(), 1);
        let bus = log.serve().await;
        assert_eq!(bus.state().await, live, "{damage}");
        bus.stop().await;
    }
}

#[tokio::test]
async fn an_idle_stream_leaves_memory_unless_it_is_followed() {
    let log = Log::new();
    let (bus, watch) = log.serve_watched(Tuning { idle: Duration::from_millis(1), ..Tuning::default() }).await;
    bus.submit(&decisions([1])).await;
    let mut feed = bus.follow(1).await;
    feed.burst().await;
    let saved = watch.snapshots_saved.load(SeqCst);
    success::<Vec<Receipt>>(bus.post("other").json(&decisions([1]))).await;
    eventually(async || watch.snapshots_saved.load(SeqCst) > saved).await;

    let loads = watch.loads.load(SeqCst);
    bus.submit(&decisions([2])).await;
    assert_eq!((seqs(&feed.burst().await), watch.loads.load(SeqCst)), (vec![2], loads));
    assert_eq!(success::<Workspace>(bus.get("other/state")).await.seq, 1);
    assert_eq!(watch.loads.load(SeqCst), loads + 1);
}

#[tokio::test]
async fn leases_that_ran_out_while_the_bus_was_down_end_before_the_first_read() {
    let log = Log::new();
    let session_started = WORKSPACE_EVENTS.lines().nth(1).unwrap();
    let long_ago: Envelope =
        Envelope { seq: 1, at: Default::default(), ..serde_json::from_str(session_started).unwrap() };
    plant(&log, [serde_json::to_string(&long_ago).unwrap().as_str()]).await;
    let state = log.serve().await.state().await;
    assert_eq!((state.seq, state.sessions.len()), (2, 0));
}

#[tokio::test]
async fn an_event_from_a_later_release_halts_only_its_stream() {
    let first = WORKSPACE_EVENTS.lines().next().unwrap();
    let later = [("trunk_advanced", "lane_started"), ("\"format\":1", "\"format\":2"), ("\"commit\"", "\"head\"")];
    for (known, unknown) in later {
        let log = Log::new();
        let bus = log.serve().await;
        let mut feed = bus.follow(0).await;
        feed.burst().await;
        plant(&log, [first.replace(known, unknown).as_str()]).await;

        let refused = problem(bus.post("shop").json(&decisions([1]))).await;
        assert!(refused.status == 503 && refused.detail.contains("event 1"), "{refused:?}");
        assert!(feed.has_ended().await);
        assert_eq!(success::<Vec<Receipt>>(bus.post("other").json(&decisions([1]))).await[0].seq, 1);
        bus.stop().await;

        assert_eq!(problem(log.serve().await.get("shop/state")).await, refused);
    }
}
