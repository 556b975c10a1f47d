//! The view: each report is in it at once, and exactly once.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use datum_client::{LinkStatus, ReplicaError};
use datum_core::{Change, Refusal};

use crate::relay::Relay;
use crate::samples::*;
use crate::support::*;

#[test]
fn a_report_shows_at_once_and_reaches_other_replicas_unasked() {
    let rig = Rig::new();
    let (asha, ben) = (rig.open_synced("asha"), rig.open_synced("ben"));
    asha.report(&person("asha"), join("s1", branch_of("asha"))).unwrap();
    assert_eq!(asha.view().sessions.len(), 1);
    eventually(|| ben.view().sessions.len() == 1);

    assert!(asha.wait_synced(PATIENCE));
    assert_eq!((&*asha.view(), &*ben.view()), (&rig.bus_state(), &rig.bus_state()));
    assert_eq!(asha.link(), LinkStatus { connected: true, seq: 1, ..LinkStatus::default() });
}

#[test]
fn a_report_whose_event_comes_before_its_receipt_is_not_shown_twice() {
    let rig = Rig::new();
    let relay = Relay::insert(&rig);
    let replica = rig.open_synced("asha");
    let receipts = relay.receipts.blocking_lock();
    let ticket = decide(&replica, "one");
    eventually(|| replica.link().seq == 1);
    assert_eq!(shown(&replica), ["one"]);
    drop(receipts);
    assert!(replica.wait_acknowledged(&ticket, PATIENCE));
}

#[test]
fn a_report_whose_receipt_comes_before_its_event_stays_in_view() {
    let rig = Rig::new();
    let relay = Relay::insert(&rig);
    let replica = rig.open_synced("asha");
    let events = relay.events.blocking_lock();
    assert!(replica.wait_acknowledged(&decide(&replica, "one"), PATIENCE));
    assert_eq!((shown(&replica), replica.link().seq), (vec!["one".to_owned()], 0));
    drop(events);
    assert!(replica.wait_synced(PATIENCE));
    assert_eq!(shown(&replica), ["one"]);
}

#[test]
fn under_load_and_reconnections_the_view_counts_each_report_once() {
    let rig = Rig::new();
    let replica = rig.open_synced("asha");
    for number in 1..=600 {
        let ticket = decide(&replica, &number.to_string());
        if number % 70 == 0 {
            replica.reconnect();
        }
        if number % 9 == 0 {
            assert!(replica.wait_acknowledged(&ticket, PATIENCE));
        }
        assert_eq!(replica.view().version, number);
    }
    assert!(replica.wait_synced(PATIENCE));
    assert_eq!(rig.logged(), (1..=600).map(|number| number.to_string()).collect::<Vec<_>>());
}

#[test]
fn each_threads_reports_keep_their_order() {
    let rig = Rig::new();
    let replica = rig.open("asha");
    let texts = |thread: char| (0..100).map(|number| format!("{thread}{number}")).collect::<Vec<_>>();
    thread::scope(|scope| {
        for thread in 'a'..='d' {
            let replica = &replica;
            scope.spawn(move || texts(thread).iter().for_each(|text| _ = decide(replica, text)));
        }
    });
    assert!(replica.wait_synced(PATIENCE));
    let logged = rig.logged();
    for thread in 'a'..='d' {
        assert!(logged.iter().filter(|text| text.starts_with(thread)).eq(&texts(thread)));
    }
}

#[test]
fn parts_that_nothing_touched_keep_their_identity() {
    let rig = Rig::new();
    let replica = rig.open_synced("asha");
    let report = |command| replica.report(&person("asha"), command).unwrap();
    report(advance(None, "c1", users_with(&["email"]), &[]));
    let surface = replica.view().surface.clone();
    report(publish(branch_of("asha"), "c1", &[rename("email", "contact")]));
    assert!(replica.wait_synced(PATIENCE));
    let changes = replica.view().changes.clone();

    report(join("s1", branch_of("asha")));
    replica.reconnect();
    assert!(replica.wait_acknowledged(&report(edit("s1", "a.ts")), PATIENCE) && replica.wait_synced(PATIENCE));
    let view = replica.view();
    assert!(Arc::ptr_eq(&view.surface, &surface) && Arc::ptr_eq(&view.changes, &changes));
}

#[test]
fn a_request_goes_after_the_outbox_and_is_in_view_on_return() {
    let (rig, change) = (Rig::new(), rename("email", "contact"));
    let replica = rig.open("asha");
    replica.report(&person("asha"), publish(branch_of("asha"), "c1", std::slice::from_ref(&change))).unwrap();

    let refused = replica.request(&person("ben"), withdraw(&change, false), PATIENCE).unwrap();
    assert!(matches!(refused.refusal, Some(Refusal::Forbidden(_))));
    assert_eq!(replica.request(&person("asha"), withdraw(&change, false), PATIENCE).unwrap().refusal, None);
    assert!(!replica.view().changes[&change.key()].is_live());
}

#[test]
fn what_no_bus_would_take_never_enters_the_outbox() {
    let rig = Rig::without_bus();
    let replica = rig.open("asha");
    let wordy = Change { sources: vec!["x".repeat(4000); 1000], ..rename("email", "contact") };
    for command in [decision("nul\0"), publish(branch_of("asha"), "c1", &vec![wordy; 5])] {
        assert!(matches!(replica.report(&person("asha"), command), Err(ReplicaError::Invalid(_))));
    }
    assert_eq!(replica.link().outbox, 0);
}

#[test]
fn reports_that_the_bus_rejects_leave_the_view_and_hold_up_no_others() {
    let mut rig = Rig::without_bus();
    let replica = rig.open("asha");
    let mut tickets = ["one", "two", "unreadable", "three"].map(|text| decide(&replica, text)).to_vec();
    tickets.push(replica.report(&person("asha"), withdraw(&rename("a", "b"), false)).unwrap());
    drop(replica);

    rig.start_bus();
    let relay = Relay::insert(&rig);
    let replica = rig.open_synced("asha");
    let accepted: Vec<_> = tickets.iter().map(|ticket| replica.wait_acknowledged(ticket, PATIENCE)).collect();
    assert_eq!(accepted, [true, true, false, true, false]);
    assert_eq!(rig.logged(), ["one", "two", "three"]);
    assert_eq!((shown(&replica), replica.link().outbox), (rig.logged(), 0));
    assert!(relay.posts.load(SeqCst) > 1);
}
