//! What every backend must do. Run it with `storage_suite!(open)`, where `open` is an async function
//! that returns an empty storage and whatever has to outlive it.

use std::ops::RangeInclusive;

use datum_core::api::{EventQuery, Head, Receipt};
use datum_core::{ContractId, ContractKind, Refusal, Stamp, StreamKey, Timestamp};
use datum_server::storage::{Append, NewEvent, PAGE_BYTES, SigningKey, Snapshot, Storage, StoredEvent};
use futures_util::future::join_all;

use crate::samples::{id, users};

macro_rules! storage_suite {
    ($open:ident) => {
        $crate::storage_suite::storage_suite!($open:
            events_come_back_exactly_as_written,
            streams_are_separate,
            nothing_shows_before_the_commit_or_without_one,
            an_append_must_follow_the_head,
            a_group_takes_only_what_is_current_and_unanswered,
            a_lock_reads_the_tail,
            long_and_unstorable_names_can_be_asked_for,
            an_erasure_takes_one_workspace_or_a_whole_organisation,
            identities_lead_to_their_organisations,
            of_racing_first_keys_one_is_kept,
            keys_are_listed_oldest_first_until_removed,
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

fn head_at(seq: u64) -> Head {
    Head { seq, stamp: Stamp(if seq == 0 { String::new() } else { format!("stamp {seq}") }) }
}

pub fn following(stream: &StreamKey, head: u64, events: &[NewEvent], receipts: &[Receipt]) -> Append {
    let stamp = head_at(head + events.len() as u64).stamp;
    Append { stream: stream.clone(), after: head_at(head), events: events.to_vec(), stamp, receipts: receipts.to_vec() }
}

pub async fn append(storage: &dyn Storage, stream: &StreamKey, events: &[NewEvent], receipts: &[Receipt]) {
    let lock = storage.lock(stream).await.unwrap();
    let append = following(stream, lock.head().seq, events, receipts);
    lock.commit(&append).await.unwrap();
}

/// An organisation's own stream, two of its workspaces, and another's workspace of the same name.
fn neighbours() -> [StreamKey; 4] {
    let of_acme = |workspace: Option<&str>| StreamKey { org: id("acme"), workspace: workspace.map(id) };
    [of_acme(None), shop(), of_acme(Some("site")), StreamKey { org: id("rival"), ..shop() }]
}

async fn heads(storage: &dyn Storage) -> Vec<u64> {
    storage.heads(&neighbours().each_ref()).await.unwrap().iter().map(|head| head.seq).collect()
}

fn key(id: &str, created: u64) -> SigningKey {
    SigningKey { id: id.to_owned(), secret: vec![0, 255, 7], created: Timestamp(created) }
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
    assert_eq!(storage.head(&shop()).await.unwrap(), head_at(3));
}

pub async fn streams_are_separate(storage: &dyn Storage) {
    for (stream, length) in neighbours().iter().zip([3, 1, 4, 2]) {
        append(storage, stream, &numbered(1..=length), &[]).await;
        assert_eq!(all(storage, stream).await, Vec::from_iter(1..=length));
    }
    assert_eq!(heads(storage).await, [3, 1, 4, 2]);
}

pub async fn nothing_shows_before_the_commit_or_without_one(storage: &dyn Storage) {
    let own = &neighbours()[0];
    let lock = storage.lock(own).await.unwrap();
    assert_eq!((storage.head(own).await.unwrap(), all(storage, own).await), (head_at(0), vec![]));
    drop(lock);
    append(storage, own, &[], &[receipt("refused", None)]).await;
    assert_eq!(storage.organisations().await.unwrap(), []);
}

pub async fn an_append_must_follow_the_head(storage: &dyn Storage) {
    append(storage, &shop(), &numbered(1..=2), &[]).await;
    for (head, wrong) in [(1, 2..=3), (3, 4..=4), (2, 4..=4)] {
        let lock = storage.lock(&shop()).await.unwrap();
        assert!(lock.commit(&following(&shop(), head, &numbered(wrong), &[])).await.is_err());
    }
    assert_eq!(all(storage, &shop()).await, [1, 2]);
}

pub async fn a_group_takes_only_what_is_current_and_unanswered(storage: &dyn Storage) {
    for stream in neighbours() {
        append(storage, &stream, &numbered(1..=1), &[receipt("old", None)]).await;
    }
    let mut group = neighbours().map(|stream| following(&stream, 1, &numbered(2..=3), &[receipt("new", None)]));
    group[0] = following(&group[0].stream, 0, &numbered(1..=2), &[]);
    group[1].after.stamp = Stamp("of another history".to_owned());
    group[3].receipts.push(receipt("old", None));

    assert_eq!(storage.append(&group.each_ref()).await.unwrap(), [false, false, true, false]);
    assert_eq!(heads(storage).await, [1, 1, 3, 1]);
    assert_eq!(all(storage, &group[3].stream).await, [1]);
    assert_eq!(storage.lock(&group[3].stream).await.unwrap().receipts(&[&id("new")]).await.unwrap(), []);
}

pub async fn racing_transactions_take_turns(storage: &dyn Storage) {
    join_all((0..20).map(async |_| {
        let lock = storage.lock(&shop()).await.unwrap();
        let head = lock.head().seq;
        lock.commit(&following(&shop(), head, &numbered(head + 1..=head + 2), &[])).await.unwrap();
    }))
    .await;
    assert_eq!(all(storage, &shop()).await, Vec::from_iter(1..=40));
}

pub async fn a_lock_reads_the_tail(storage: &dyn Storage) {
    let events = numbered(1..=3);
    append(storage, &shop(), &events, &[]).await;
    let mut lock = storage.lock(&shop()).await.unwrap();
    assert_eq!(*lock.head(), head_at(3));
    assert_eq!(lock.read(&EventQuery::following(2)).await.unwrap().events, [events[2].stored.clone()]);
}

pub async fn receipts_are_found_by_stream_and_command(storage: &dyn Storage) {
    let kept = [receipt("1", None), receipt("b", Some(Refusal::Forbidden("not \"yours\"".to_owned())))];
    append(storage, &shop(), &[], &kept).await;
    let asked = [&id("1"), &id("b"), &id("c")];

    let mut found = storage.lock(&shop()).await.unwrap().receipts(&asked).await.unwrap();
    found.sort_by_key(|receipt| receipt.id.clone());
    assert_eq!(found, kept);
    assert_eq!(storage.lock(&neighbours()[3]).await.unwrap().receipts(&asked).await.unwrap(), []);
}

pub async fn long_and_unstorable_names_can_be_asked_for(storage: &dyn Storage) {
    let long: String = (0..250).map(|number| datum_core::digest([number.to_string()])).collect();
    let named = |name: &str| Some(ContractId::new(ContractKind::Db, name));
    let mut events = numbered(1..=2);
    (events[0].contract, events[1].contract) = (named(&long), named(&format!("{long}s")));
    append(storage, &shop(), &events, &[]).await;

    let any = EventQuery::default;
    assert_eq!(page(storage, &shop(), EventQuery { contract: named(&long), ..any() }).await.0, [1]);
    for query in [EventQuery { contract: named("a\0"), ..any() }, EventQuery { kinds: vec!["a\0".into()], ..any() }] {
        assert_eq!(page(storage, &shop(), query).await, (vec![], false));
    }
}

pub async fn an_erasure_takes_one_workspace_or_a_whole_organisation(storage: &dyn Storage) {
    let snapshot = Snapshot { build: "any".to_owned(), stamp: head_at(2).stamp, json: "{}".to_owned() };
    for stream in neighbours() {
        append(storage, &stream, &numbered(1..=2), &[receipt("a", None)]).await;
        storage.save_snapshot(&stream, &snapshot).await.unwrap();
        storage.claim_identity("asha", &stream.org).await.unwrap();
    }

    storage.erase(&shop()).await.unwrap();
    assert_eq!(heads(storage).await, [2, 0, 2, 2]);
    assert_eq!(storage.organisations().await.unwrap(), [id("acme")]);
    assert_eq!(storage.identities("asha").await.unwrap().len(), 2);
    append(storage, &shop(), &numbered(1..=1), &[receipt("a", None)]).await;
    assert_eq!((all(storage, &shop()).await, storage.snapshot(&shop()).await.unwrap()), (vec![1], None));

    storage.erase(&neighbours()[0]).await.unwrap();
    assert_eq!(heads(storage).await, [0, 0, 0, 2]);
    assert_eq!(storage.organisations().await.unwrap(), []);
    assert_eq!(storage.identities("asha").await.unwrap(), [id("rival")]);
}

pub async fn identities_lead_to_their_organisations(storage: &dyn Storage) {
    for (identity, org) in [("a\0sha", "rival"), ("a\0sha", "acme"), ("a\0sha", "acme"), ("ben", "other")] {
        storage.claim_identity(identity, &id(org)).await.unwrap();
    }
    assert_eq!(storage.identities("a\0sha").await.unwrap(), [id("acme"), id("rival")]);
    assert_eq!(storage.identities("chen").await.unwrap(), []);
}

pub async fn of_racing_first_keys_one_is_kept(storage: &dyn Storage) {
    join_all((0..10).map(async |n| storage.add_first_signing_key(&key(&n.to_string(), n)).await.unwrap())).await;
    assert_eq!(storage.signing_keys().await.unwrap().len(), 1);
}

pub async fn keys_are_listed_oldest_first_until_removed(storage: &dyn Storage) {
    for key in [key("a", 3), key("b", 1), key("c", 2)] {
        storage.add_signing_key(&key).await.unwrap();
    }
    for (id, was_there) in [("c", true), ("c", false), ("\0", false)] {
        assert_eq!(storage.remove_signing_key(id).await.unwrap(), was_there);
    }
    assert_eq!(storage.signing_keys().await.unwrap(), [key("b", 1), key("a", 3)]);
    assert!(!format!("{:?}", key("a", 3)).contains("255"));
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
        let snapshot = Snapshot { build: build.to_owned(), stamp: head_at(1).stamp, json: format!("[\"{build}\"]") };
        storage.save_snapshot(&shop(), &snapshot).await.unwrap();
        assert_eq!(storage.snapshot(&shop()).await.unwrap(), Some(snapshot));
    }
}

pub async fn a_closed_storage_refuses_work(storage: &dyn Storage) {
    storage.check_writable().await.unwrap();
    storage.close().await;
    assert!(storage.check_writable().await.is_err() && storage.head(&shop()).await.is_err());
}
