//! The bus without HTTP: its queue's bounds, watching, rebuilding and unknown streams.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use datum_core::api::Receipt;
use datum_core::{Caller, StreamKey, Workspace};
use datum_server::Tuning;
use datum_server::bus::{Bus, BusError, Order};
use datum_server::storage::Sqlite;
use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt};

use crate::nodes::shop;
use crate::samples::*;
use crate::support::{Log, patiently};
use crate::watched::{Watch, Watched};

async fn start(log: &Log, tuning: Tuning) -> (Arc<Bus>, Arc<Watch>) {
    let storage = Watched::new(Sqlite::open(&log.path()).await.unwrap());
    let watch = storage.watch.clone();
    (Bus::start(Arc::new(storage), tuning), watch)
}

async fn decide(bus: &Arc<Bus>, key: &StreamKey, number: u64) -> Result<Vec<Receipt>, BusError> {
    let caller = Caller { author: person("asha"), is_admin: false };
    bus.submit(bus.stream(key).await?, vec![Order::new(id(&number.to_string()), caller, decision("a"))]).await
}

#[tokio::test]
async fn a_full_queue_refuses_at_once_and_one_stream_cannot_fill_it() {
    let log = Log::new();
    let (bus, watch) = start(&log, Tuning { queue: 8, ..Tuning::default() }).await;
    let keys: Vec<_> = (0..5).map(|number| StreamKey::workspace(id("local"), id(&number.to_string()))).collect();
    let _loaded = join_all(keys.iter().map(|key| bus.stream(key))).await;

    let gate = watch.gate.lock().await;
    let mut sent = Box::pin(join_all(keys.iter().flat_map(|key| [1, 2, 3].map(|number| decide(&bus, key, number)))));
    assert!((&mut sent).now_or_never().is_none());
    drop(gate);
    let refused: Vec<_> = sent.await.iter().map(|outcome| matches!(outcome, Err(BusError::Overloaded))).collect();
    assert_eq!(refused, [[false, false, true].repeat(4), vec![true; 3]].concat());
    assert_eq!(decide(&bus, &keys[4], 1).await.unwrap()[0].seq, 1);
}

#[tokio::test]
async fn a_watch_gives_each_new_state_and_ends_with_the_organisation() {
    let log = Log::new();
    let (bus, _) = start(&log, Tuning::default()).await;
    let mut states = bus.stream(&shop()).await.unwrap().watch().map(|state| state.seq).boxed();
    assert_eq!(patiently(states.next()).await, Some(0));
    decide(&bus, &shop(), 1).await.unwrap();
    assert_eq!(patiently(states.next()).await, Some(1));
    bus.erase(&StreamKey { workspace: None, ..shop() }).await.unwrap();
    assert_eq!(patiently(states.next()).await, None);
}

#[tokio::test]
async fn asking_for_an_unknown_stream_loads_nothing() {
    let log = Log::new();
    let ((bus, watch), (other, _)) = (start(&log, Tuning::default()).await, start(&log, Tuning::default()).await);
    assert!(bus.stream_if_exists(&shop()).await.unwrap().is_none());
    assert_eq!(watch.loads.load(SeqCst), 0);

    bus.stream(&shop()).await.unwrap();
    decide(&other, &shop(), 1).await.unwrap();
    assert_eq!(bus.stream_if_exists(&shop()).await.unwrap().unwrap().state().seq, 1);

    other.erase(&shop()).await.unwrap();
    assert!(bus.fresh_stream(&shop()).await.unwrap().is_none());
}

#[tokio::test]
async fn a_rebuild_mends_a_wrong_snapshot_even_under_a_commit_that_built_on_it() {
    let log = Log::new();
    let (bus, _) = start(&log, Tuning::default()).await;
    decide(&bus, &shop(), 1).await.unwrap();
    bus.close().await;
    log.run("UPDATE snapshots SET body = json_set(body, '$.decisions', json('[]'))").await.unwrap();

    let (bus, watch) = start(&log, Tuning::default()).await;
    let (key, ledger) = (shop(), |state: Arc<Workspace>| state.decisions.len());
    let stream = bus.stream(&key).await.unwrap();
    assert_eq!(ledger(stream.state()), 0);
    let gate = watch.gate.lock().await;
    let (receipts, ()) = tokio::join!(decide(&bus, &key, 2), async {
        assert_eq!((bus.rebuild(&key).await.unwrap().seq, ledger(stream.state())), (1, 1));
        drop(gate);
    });
    assert_eq!((receipts.unwrap()[0].seq, ledger(stream.state())), (2, 2));
    assert_eq!(ledger(start(&log, Tuning::default()).await.0.stream(&key).await.unwrap().state()), 2);
}
