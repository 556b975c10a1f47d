//! The bus goes away, and comes back the same or changed.

use std::fs;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use datum_client::{Endpoint, Replica};

use crate::relay::Relay;
use crate::samples::*;
use crate::support::*;

#[test]
fn reports_wait_out_an_outage_and_arrive_unasked() {
    let mut rig = Rig::new();
    let replica = rig.open_synced("asha");
    assert!(replica.wait_acknowledged(&decide(&replica, "before"), PATIENCE));
    rig.stop_bus();
    decide(&replica, "during");
    eventually(|| replica.link().problem.as_deref() == Some(NO_BUS));
    assert_eq!((replica.link().connected, replica.link().outbox), (false, 1));
    assert_eq!(shown(&replica), ["before", "during"]);

    rig.start_bus();
    eventually(|| replica.link().connected);
    assert_eq!(rig.logged(), ["before", "during"]);
    assert_eq!((&*replica.view(), replica.link().problem), (&rig.bus_state(), None));
}

#[test]
fn without_the_bus_waits_give_up_and_a_request_is_never_sent() {
    let mut rig = Rig::without_bus();
    let replica = rig.open("asha");
    assert!(!replica.wait_acknowledged(&decide(&replica, "reported"), FOREVER));
    assert!(!replica.wait_synced(FOREVER));
    let error = replica.request(&person("asha"), decision("requested"), FOREVER).unwrap_err();
    assert_eq!(error.to_string(), format!("this needs the bus: {NO_BUS}"));

    rig.start_bus();
    replica.reconnect();
    assert!(replica.wait_synced(PATIENCE));
    assert_eq!(rig.logged(), ["reported"]);
}

#[test]
fn a_bus_that_never_answers_costs_a_wait_only_its_limit() {
    let rig = Rig::without_bus();
    let (_silent, url) = rig.listen();
    rig.point_at(endpoint(&url));
    let replica = rig.open("asha");
    assert!(!replica.wait_acknowledged(&decide(&replica, "one"), Duration::from_millis(20)));
    replica.close(Duration::from_millis(20));
    assert_eq!(shown(&rig.open("asha")), ["one"]);
}

#[test]
fn a_long_outbox_goes_in_a_few_requests() {
    let mut rig = Rig::without_bus();
    let replica = rig.open("asha");
    let texts: Vec<_> = (0..2500).map(|number| number.to_string()).collect();
    for text in &texts {
        decide(&replica, text);
    }
    drop(replica);

    rig.start_bus();
    let relay = Relay::insert(&rig);
    rig.open_synced("asha");
    assert_eq!((rig.logged(), relay.posts.load(SeqCst)), (texts, 3));
}

#[test]
fn a_report_whose_receipt_was_lost_is_sent_again_and_acts_once() {
    let rig = Rig::new();
    let relay = Relay::insert(&rig);
    let replica = rig.open_synced("asha");
    let events = relay.events.blocking_lock();
    relay.loses_receipts.store(true, SeqCst);
    let ticket = decide(&replica, "one");
    eventually(|| relay.posts.load(SeqCst) >= 2);

    relay.loses_receipts.store(false, SeqCst);
    drop(events);
    eventually(|| replica.wait_acknowledged(&ticket, PATIENCE) && replica.wait_synced(PATIENCE));
    assert_eq!(rig.logged(), ["one"]);
    assert_eq!(shown(&replica), ["one"]);
}

#[test]
fn a_refused_token_is_shown_and_costs_no_report() {
    let rig = Rig::new();
    rig.point_at(Endpoint { token: "expired".to_owned(), ..endpoint(rig.bus_url()) });
    let replica = rig.open("asha");
    let ticket = decide(&replica, "one");
    assert!(!replica.wait_acknowledged(&ticket, FOREVER));
    assert!(replica.link().problem.unwrap().contains("401"));

    rig.point_at(endpoint(rig.bus_url()));
    replica.reconnect();
    assert!(replica.wait_acknowledged(&ticket, PATIENCE));
}

/// Has a replica decide `texts` and close.
fn record(replica: Replica, texts: &[&str]) {
    for text in texts {
        decide(&replica, text);
    }
    assert!(replica.wait_synced(PATIENCE));
    replica.close(PATIENCE);
}

#[test]
fn a_replaced_log_of_the_same_length_is_noticed() {
    let mut rig = Rig::new();
    record(rig.open("asha"), &["old"]);
    rig.stop_bus();
    fs::remove_file(rig.path("log.db")).unwrap();
    rig.start_bus();
    record(rig.open("ben"), &["new"]);
    assert_eq!(shown(&rig.open_synced("asha")), ["new"]);
}

#[test]
fn a_log_restored_from_a_backup_is_noticed_even_if_it_has_grown_again() {
    for since in [&[][..], &["as many"], &["other", "more"]] {
        let mut rig = Rig::new();
        record(rig.open("asha"), &["kept"]);
        rig.stop_bus();
        fs::copy(rig.path("log.db"), rig.path("backup.db")).unwrap();
        rig.start_bus();
        record(rig.open("asha"), &["lost"]);
        rig.stop_bus();
        fs::rename(rig.path("backup.db"), rig.path("log.db")).unwrap();
        rig.start_bus();
        record(rig.open("ben"), since);
        assert_eq!(shown(&rig.open_synced("asha")), [&["kept"], since].concat());
    }
}

#[test]
fn a_throttled_replica_keeps_its_reports_and_goes_on_following() {
    let rig = Rig::new();
    let ben = rig.open_synced("ben");
    let relay = Relay::insert(&rig);
    relay.throttles.store(true, SeqCst);
    let asha = rig.open_synced("asha");
    let held = decide(&asha, "held");
    assert!(!asha.wait_acknowledged(&held, FOREVER));

    // Also when it connects with a backlog.
    asha.reconnect();
    decide(&ben, "followed");
    eventually(|| shown(&asha) == ["followed", "held"] && asha.link().connected);
    assert!(asha.link().outbox == 1 && asha.link().waiting_since.is_some());

    relay.throttles.store(false, SeqCst);
    eventually(|| rig.logged() == ["followed", "held"]);
}
