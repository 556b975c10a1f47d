//! Several nodes on one log.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use datum_core::api::{Head, Receipt, Submission};
use datum_core::{Event, Refusal, StreamKey, Workspace};
use datum_server::bus::Bus;
use datum_server::{Server, Tuning, storage};
use datum_testdb::TestDatabase;
use futures_util::future::join_all;

use crate::daemons::Pooler;
use crate::postgres::open_together;
use crate::samples::*;
use crate::support::*;

/// How a node learns of other nodes' commits.
#[derive(Clone, Copy)]
pub enum Learns<'a> {
    ByListeningOn(&'a str),
    ByPolling,
    /// As a node does that is given one URL.
    ByBoth,
    OnlyWhenAsked,
}

pub async fn node(url: &str, learns: Learns<'_>) -> TestBus {
    let listen_url = match learns {
        Learns::ByListeningOn(url) => Some(url),
        Learns::ByBoth => None,
        Learns::ByPolling | Learns::OnlyWhenAsked => Some("off"),
    };
    let poll = matches!(learns, Learns::ByPolling | Learns::ByBoth).then_some(Duration::from_millis(20));
    let storage = storage::open(url, listen_url).await.unwrap();
    TestBus::start(Server::solo_on(storage, TOKEN.to_owned(), Tuning { poll, ..Tuning::default() }).unwrap()).await
}

pub fn shop() -> StreamKey {
    StreamKey::workspace(id("local"), id("shop"))
}

pub async fn caught_up(bus: &TestBus) -> Feed {
    let mut feed = bus.follow(0).await;
    feed.burst().await;
    feed
}

/// A hint that is sent before a node listens is lost.
async fn await_listeners(database: &TestDatabase, count: usize) {
    let listeners = "SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND query = 'LISTEN datum' AND state = 'idle'";
    eventually(async || database.run(listeners).unwrap() == count.to_string()).await;
}

async fn a_change_crosses(writer: &TestBus, reader: &TestBus, number: u64) {
    let mut feed = caught_up(reader).await;
    let seq = writer.submit(&decisions([number])).await[0].seq;
    assert_eq!(seqs(&feed.burst().await), [seq]);
    assert_eq!(reader.state().await, writer.state().await);
}

/// Fifty clients each join, ask for overlapping files, and record some decisions, changing node at each step.
async fn race(nodes: &[TestBus; 2]) {
    let client = async |client: u64| {
        let (name, file) = (format!("client{client}"), ["db/**", "db/0002.sql", "db"][client as usize % 3]);
        let steps = [join(&name, branch_of(&name)), exclusive(&name, &[file]), decision("a"), decision("b")];
        let mut receipts = Vec::new();
        for (turn, command) in (0..).zip(steps) {
            let step = Submission { id: id(&format!("{name}.{turn}")), author: person(&name), command };
            receipts.extend(nodes[((client + turn) % 2) as usize].submit(&[step]).await);
        }
        receipts
    };
    let receipts = join_all((0..50).map(client)).await.concat();
    let (mut granted, refused): (Vec<Receipt>, Vec<Receipt>) =
        receipts.into_iter().partition(|it| it.refusal.is_none());
    granted.sort_by_key(|receipt| receipt.seq);

    let events = nodes[0].events("limit=1000").await.events;
    assert_eq!(seqs(&events), Vec::from_iter(1..=151));
    assert!(events.iter().map(|it| (&it.command, it.seq)).eq(granted.iter().map(|it| (&it.id, it.seq))));
    let winners: Vec<_> = events.iter().filter(|it| matches!(it.event, Event::ExclusiveClaimed { .. })).collect();
    assert_eq!((winners.len(), refused.len()), (1, 49));
    let holder = format!("{} holds", winners[0].author.name);
    assert!(refused.iter().all(|it| matches!(&it.refusal, Some(Refusal::Conflict(why)) if why.starts_with(&holder))));

    // Each was decided on the state that the one before it left, whichever node had written that.
    let versions = events.iter().filter_map(|envelope| match envelope.event {
        Event::DecisionRecorded { version, .. } => Some(version),
        _ => None,
    });
    assert!(versions.eq(1..=100));
}

async fn pair(url: &str, learns: Learns<'_>) -> [TestBus; 2] {
    tokio::join!(node(url, learns), node(url, learns)).into()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_exclusive_claim_has_one_winner_on_postgres() {
    let database = TestDatabase::create();
    race(&pair(&database.url, Learns::ByListeningOn(&database.url)).await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_exclusive_claim_has_one_winner_on_a_shared_file_that_is_polled() {
    let log = Log::new();
    let nodes = pair(&format!("sqlite:{}", log.path().display()), Learns::ByPolling).await;
    race(&nodes).await;
    a_change_crosses(&nodes[0], &nodes[1], 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_behind_a_pooler_listen_on_a_direct_url() {
    let database = TestDatabase::create();
    let pooler = Pooler::before(&database).await;
    open_together(&pooler.url).await;
    let nodes = pair(&pooler.url, Learns::ByListeningOn(&database.url)).await;
    race(&nodes).await;
    await_listeners(&database, 2).await;
    a_change_crosses(&nodes[0], &nodes[1], 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_behind_a_pooler_can_poll_instead() {
    for learns in [Learns::ByPolling, Learns::ByBoth] {
        let database = TestDatabase::create();
        let pooler = Pooler::before(&database).await;
        let nodes = pair(&pooler.url, learns).await;
        race(&nodes).await;
        a_change_crosses(&nodes[1], &nodes[0], 1).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_listens_again_after_losing_its_connection() {
    let database = TestDatabase::create();
    let [writer, reader] = pair(&database.url, Learns::ByListeningOn(&database.url)).await;
    for number in 1..=2 {
        await_listeners(&database, 2).await;
        a_change_crosses(&writer, &reader, number).await;
        let cut = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
            WHERE datname = current_database() AND query = 'LISTEN datum'";
        database.run(cut).unwrap();
    }
}

#[tokio::test]
async fn a_retry_on_another_node_gets_the_first_receipt() {
    let database = TestDatabase::create();
    let [first, second] = pair(&database.url, Learns::OnlyWhenAsked).await;
    let receipts = first.submit(&decisions(1..=2)).await;
    assert_eq!(second.submit(&decisions(1..=3)).await[..2], receipts);
    assert_eq!(first.submit(&decisions([3])).await[0].seq, 3);
    assert_eq!(first.state().await.seq, 3);
}

#[tokio::test]
async fn a_bus_polls_only_if_it_is_tuned_to() {
    let log = Log::new();
    let (solo, unpolled) = log.serve_watched(Tuning::default()).await;
    let (team, polled) = log.serve_watched(Tuning::team()).await;
    let _feeds = (caught_up(&solo).await, caught_up(&team).await);
    eventually(async || polled.polls.load(SeqCst) > 1).await;
    assert_eq!(unpolled.polls.load(SeqCst), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_erasure_ends_the_followers_on_every_node() {
    for erased in [shop(), StreamKey { workspace: None, ..shop() }] {
        let database = TestDatabase::create();
        let nodes = [
            node(&database.url, Learns::ByPolling).await,
            node(&database.url, Learns::ByListeningOn(&database.url)).await,
        ];
        await_listeners(&database, 1).await;
        nodes[0].submit(&decisions(1..=2)).await;
        let before = nodes[0].state().await;
        let feeds = join_all(nodes.iter().map(caught_up)).await;

        let eraser = Bus::<Workspace>::start(storage::open(&database.url, None).await.unwrap(), Tuning::default());
        eraser.erase(&erased).await.unwrap();
        for (node, mut feed) in nodes.iter().zip(feeds) {
            assert!(feed.has_ended().await);
            assert_eq!(node.state().await, Workspace::default());
        }

        nodes[1].submit(&decisions(1..=2)).await;
        let remade: Head = success(nodes[1].get("shop/head")).await;
        assert_eq!(remade.stamp, nodes[1].state().await.stamp);
        assert!(remade.seq == before.seq && remade.stamp != before.stamp);
    }
}
