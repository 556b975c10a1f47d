//! What every backend must do. Run it with `storage_suite!(open)`, where `open` is an async function
//! that returns an empty storage and whatever has to outlive it.

use std::ops::RangeInclusive;

use datum_core::api::{EventQuery, Receipt};
use datum_core::{Refusal, StreamKey};
use datum_server::storage::{NewEvent, PAGE_BYTES, Snapshot, Storage, StoredEvent};
use futures_util::future::join_all;

use crate::samples::{id, users};

macro_rules! storage_suite {
    ($open:ident) => {
        $crate::storage_suite::storage_suite!($open:
            events_come_back_exactly_as_written,
            streams_are_separate,
            nothing_shows_before_the_commit_or_without_one,
            an_append_must_follow_the_head,
            racing_transactions_take_turns,
            receipts_are_found_by_stream_and_command,
            queries_filter_order_and_page,
            a_page_of_large_events_ends_early,
            a_snapshot_replaces_the_last,
            a_closed_storage_refuses_work
        );
    };
    ($open:ident: $($case:ident),*) => {
        $(#[tokio::test]
        async fn $case() {
            let (storage, _keep) = $open().await;
            $crate::storage_suite::$case(&storage).await;
        })*
    };
}
pub(crate) use storage_suite;

pub fn shop() -> StreamKey {
    StreamKey::workspace(id("acme"), id("shop"))
}

/// Even ones are of the kind `even`. Every third is about `db.users`.
pub fn numbered(seqs: RangeInclusive<u64>) -> Vec<NewEvent> {
    let event = |seq: u64| NewEvent {
        kind: if seq.is_multiple_of(2) { "even" } else { "odd" },
        contract: seq.is_multiple_of(3).then(users),
        stored: StoredEvent { seq, json: format!(r#"{{"z": {seq}, "a":"é\"\\\n🦀"}}"#).into() },
    };
    seqs.map(event).collect()
}

pub async fn append(storage: &dyn Storage, stream: &StreamKey, events: &[NewEvent], receipts: &[Receipt]) {
    let mut transaction = storage.begin().await.unwrap();
    transaction.lock(stream).await.unwrap();
    transaction.append(stream, events, receipts).await.unwrap();
    transaction.commit().await.unwrap();
}

async fn page(storage: &dyn Storage, stream: &StreamKey, query: EventQuery) -> (Vec<u64>, bool) {
    let page = storage.read(stream, &query).await.unwrap();
    (page.events.iter().map(|event| event.seq).collect(), page.more)
}

async fn all(storage: &dyn Storage, stream: &StreamKey) -> Vec<u64> {
    page(storage, stream, EventQuery::following(0)).await.0
}

fn receipt(command: &str, refusal: Option<Refusal>) -> Receipt {
    Receipt { id: id(command), seq: 7, refusal }
}

pub async fn events_come_back_exactly_as_written(storage: &dyn Storage) {
    let events = numbered(1..=3);
    append(storage, &shop(), &events, &[]).await;
    let read = storage.read(&shop(), &EventQuery::default()).await.unwrap().events;
    assert_eq!(read, events.into_iter().map(|event| event.stored).collect::<Vec<_>>());
    assert_eq!(storage.head(&shop()).await.unwrap(), 3);
}

pub async fn streams_are_separate(storage: &dyn Storage) {
    let streams = [StreamKey { org: id("acme"), workspace: None }, shop(), StreamKey { org: id("rival"), ..shop() }];
    let mut transaction = storage.begin().await.unwrap();
    for (stream, length) in streams.iter().zip(1..) {
        assert_eq!(transaction.lock(stream).await.unwrap(), 0);
        transaction.append(stream, &numbered(1..=length), &[]).await.unwrap();
    }
    transaction.commit().await.unwrap();
    for (stream, length) in streams.iter().zip(1..) {
        assert_eq!(all(storage, stream).await, Vec::from_iter(1..=length));
    }
}

pub async fn nothing_shows_before_the_commit_or_without_one(storage: &dyn Storage) {
    let mut transaction = storage.begin().await.unwrap();
    transaction.lock(&shop()).await.unwrap();
    transaction.append(&shop(), &numbered(1..=2), &[receipt("a", None)]).await.unwrap();
    assert_eq!((storage.head(&shop()).await.unwrap(), all(storage, &shop()).await), (0, vec![]));
    drop(transaction);

    let mut transaction = storage.begin().await.unwrap();
    assert_eq!(transaction.lock(&shop()).await.unwrap(), 0);
    assert_eq!(transaction.receipts(&shop(), &[&id("a")]).await.unwrap(), []);
}

pub async fn an_append_must_follow_the_head(storage: &dyn Storage) {
    append(storage, &shop(), &numbered(1..=2), &[]).await;
    for wrong in [2..=3, 4..=4] {
        let mut transaction = storage.begin().await.unwrap();
        transaction.lock(&shop()).await.unwrap();
        assert!(transaction.append(&shop(), &numbered(wrong), &[]).await.is_err());
    }
    assert_eq!(all(storage, &shop()).await, [1, 2]);
}

pub async fn racing_transactions_take_turns(storage: &dyn Storage) {
    join_all((0..10).map(async |_| {
        let mut transaction = storage.begin().await.unwrap();
        let head = transaction.lock(&shop()).await.unwrap();
        transaction.append(&shop(), &numbered(head + 1..=head + 2), &[]).await.unwrap();
        transaction.commit().await.unwrap();
    }))
    .await;
    assert_eq!(all(storage, &shop()).await, Vec::from_iter(1..=20));
}

pub async fn receipts_are_found_by_stream_and_command(storage: &dyn Storage) {
    let kept = [receipt("1", None), receipt("b", Some(Refusal::Forbidden("not \"yours\"".to_owned())))];
    append(storage, &shop(), &[], &kept).await;
    let other = StreamKey { org: id("rival"), ..shop() };
    let asked = [&id("1"), &id("b"), &id("c")];

    let mut transaction = storage.begin().await.unwrap();
    transaction.lock(&shop()).await.unwrap();
    transaction.lock(&other).await.unwrap();
    let mut found = transaction.receipts(&shop(), &asked).await.unwrap();
    found.sort_by_key(|receipt| receipt.id.clone());
    assert_eq!(found, kept);
    assert_eq!(transaction.receipts(&other, &asked).await.unwrap(), []);
}

pub async fn queries_filter_order_and_page(storage: &dyn Storage) {
    append(storage, &shop(), &numbered(1..=9), &[]).await;
    let any = EventQuery::default;
    let kinds = |kinds: &[&str]| EventQuery { kinds: kinds.iter().map(|&kind| kind.to_owned()).collect(), ..any() };
    let cases = [
        (EventQuery { after: Some(2), before: Some(5), ..any() }, vec![3, 4], false),
        (EventQuery { limit: Some(2), ..any() }, vec![1, 2], true),
        (EventQuery { after: Some(7), limit: Some(2), ..any() }, vec![8, 9], false),
        (EventQuery { newest_first: true, before: Some(9), limit: Some(2), ..any() }, vec![8, 7], true),
        (EventQuery { after: Some(u64::MAX), ..any() }, vec![], false),
        (EventQuery { after: Some(8), before: Some(u64::MAX), limit: Some(usize::MAX), ..any() }, vec![9], false),
        (kinds(&["even", "other"]), vec![2, 4, 6, 8], false),
        (EventQuery { newest_first: true, limit: Some(3), ..kinds(&["even", "odd"]) }, vec![9, 8, 7], true),
        (EventQuery { contract: Some(users()), ..any() }, vec![3, 6, 9], false),
        (EventQuery { contract: Some(users()), ..kinds(&["odd"]) }, vec![3, 9], false),
    ];
    for (query, seqs, more) in cases {
        assert_eq!(page(storage, &shop(), query.clone()).await, (seqs, more), "{query:?}");
    }
}

pub async fn a_page_of_large_events_ends_early(storage: &dyn Storage) {
    let mut events = numbered(1..=2);
    events[0].stored.json = format!("\"{}\"", "x".repeat(PAGE_BYTES)).into();
    append(storage, &shop(), &events, &[]).await;
    assert_eq!(page(storage, &shop(), EventQuery::default()).await, (vec![1], true));
}

pub async fn a_snapshot_replaces_the_last(storage: &dyn Storage) {
    append(storage, &shop(), &numbered(1..=1), &[]).await;
    assert_eq!(storage.snapshot(&shop()).await.unwrap(), None);
    for build in ["first", "second"] {
        let snapshot = Snapshot { build: build.to_owned(), json: format!("[\"{build}\"]") };
        storage.save_snapshot(&shop(), &snapshot).await.unwrap();
        assert_eq!(storage.snapshot(&shop()).await.unwrap(), Some(snapshot));
    }
}

pub async fn a_closed_storage_refuses_work(storage: &dyn Storage) {
    storage.close().await;
    assert!(storage.begin().await.is_err() && storage.head(&shop()).await.is_err());
}
