//! The stream of server-sent events.

use tokio::io::AsyncWriteExt;

use crate::samples::*;
use crate::support::*;

#[tokio::test]
async fn a_stream_resumes_after_a_sequence_number_and_goes_on_live() {
    let log = Log::new();
    let bus = log.serve().await;
    bus.submit(&decisions(1..=4)).await;
    let mut by_query = bus.follow(2).await;
    let mut by_header = Feed::open(bus.get("shop/stream?after=0").header("last-event-id", "3")).await;
    assert_eq!(seqs(&by_query.burst().await), [3, 4]);
    assert_eq!(seqs(&by_header.burst().await), [4]);

    bus.submit(&decisions([5])).await;
    assert_eq!(by_query.burst().await, bus.events("after=4").await.events);
}

#[tokio::test]
async fn a_long_backlog_comes_from_the_log_while_appends_go_on() {
    let log = Log::new();
    let bus = log.serve().await;
    bus.submit(&decisions(1..=1000)).await;
    bus.submit(&decisions(1001..=1500)).await;
    let mut feed = bus.follow(0).await;
    let append = async {
        for number in 1501..=1520 {
            bus.submit(&decisions([number])).await;
        }
    };
    let read = async {
        let mut events = Vec::new();
        while events.len() < 1520 {
            events.extend(feed.burst().await);
        }
        events
    };
    assert_eq!(seqs(&tokio::join!(append, read).1), Vec::from_iter(1..=1520));
}

#[tokio::test]
async fn a_command_with_more_events_than_a_page_is_never_called_complete_halfway() {
    let log = Log::new();
    let bus = log.serve().await;
    let mut feed = bus.follow(0).await;
    assert_eq!(feed.burst().await, []);
    let changes: Vec<_> = (0..1100).map(|number| rename(&format!("old{number}"), "new")).collect();
    bus.submit(&[submission("many", publish(branch_of("asha"), "c1", &changes))]).await;
    assert_eq!(feed.burst().await.len(), 1101);
}

#[tokio::test]
async fn a_reader_that_stalls_holds_up_nobody_and_misses_nothing() {
    let log = Log::new();
    let bus = log.serve().await;
    let mut stalled = bus.follow(0).await;
    // Far more than the sockets in between can buffer.
    let (large, count) = (decision(&"x".repeat(4000)), 4000);
    let submissions: Vec<_> = (0..count).map(|number| submission(&number.to_string(), large.clone())).collect();
    for batch in submissions.chunks(500) {
        bus.submit(batch).await;
    }
    let mut events = Vec::new();
    while events.len() < count {
        events.extend(stalled.burst().await);
    }
    assert_eq!(seqs(&events), Vec::from_iter(1..=count as u64));
}

#[tokio::test]
async fn a_shutdown_ends_open_streams() {
    let log = Log::new();
    let bus = log.serve().await;
    let mut feed = bus.follow(0).await;
    feed.burst().await;
    bus.stop().await;
    assert!(feed.has_ended().await);
}

#[tokio::test]
async fn a_client_that_never_finishes_its_request_cannot_hold_up_a_shutdown() {
    let log = Log::new();
    let bus = log.serve().await;
    let address = bus.url.trim_start_matches("http://").to_owned();
    let mut stalled = tokio::net::TcpStream::connect(&address).await.unwrap();
    stalled.write_all(b"POST /v1/orgs/local/workspaces/shop/commands HTTP/1.1\r\n").await.unwrap();
    bus.submit(&decisions([1])).await;
    bus.stop().await;
    assert_eq!(log.serve().await.state().await.seq, 1);
}
