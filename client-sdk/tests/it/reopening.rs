//! What a replica finds on disk after a clean or an abrupt end.

use std::fs;
use std::io::Write;

use datum_client::ReplicaError;

use crate::samples::*;
use crate::support::*;

const OUTBOX: &str = "asha/outbox.jsonl";

fn outbox_bytes(rig: &Rig) -> u64 {
    fs::metadata(rig.path(OUTBOX)).unwrap().len()
}

#[test]
fn a_closed_replica_has_delivered_and_reopens_without_the_bus() {
    let mut rig = Rig::new();
    let replica = rig.open("asha");
    decide(&replica, "one");
    replica.close(PATIENCE);
    assert!(matches!(replica.report(&person("asha"), decision("late")), Err(ReplicaError::Closed)));
    let state = rig.bus_state();
    rig.stop_bus();
    assert_eq!((&*rig.open("asha").view(), state.seq, outbox_bytes(&rig)), (&state, 1, 0));
}

#[test]
fn a_teammates_change_is_saved_without_a_close() {
    let mut rig = Rig::new();
    let (asha, ben) = (rig.open_synced("asha"), rig.open("ben"));
    ben.report(&person("ben"), publish(branch_of("ben"), "c1", &[rename("email", "contact")])).unwrap();
    eventually(|| fs::read_to_string(rig.path("asha/state.json")).is_ok_and(|json| json.contains("contact")));
    drop(asha);
    rig.stop_bus();
    assert_eq!(rig.open("asha").view().changes.len(), 1);
}

#[test]
fn an_abrupt_end_loses_and_repeats_nothing() {
    let mut rig = Rig::new();
    let replica = rig.open_synced("asha");
    assert!(replica.wait_acknowledged(&decide(&replica, "acknowledged"), PATIENCE));
    rig.stop_bus();
    decide(&replica, "waiting");
    drop(replica);

    let replica = rig.open("asha");
    assert_eq!(shown(&replica), ["acknowledged", "waiting"]);
    drop(replica);
    rig.start_bus();
    assert_eq!(shown(&rig.open_synced("asha")), ["acknowledged", "waiting"]);
    assert_eq!(rig.logged(), ["acknowledged", "waiting"]);
}

#[test]
fn a_crash_between_saving_the_state_and_cutting_the_outbox_repeats_nothing() {
    let mut rig = Rig::without_bus();
    decide(&rig.open("asha"), "one");
    let uncut = fs::read(rig.path(OUTBOX)).unwrap();
    rig.start_bus();
    rig.open("asha").close(PATIENCE);
    rig.stop_bus();
    fs::write(rig.path(OUTBOX), uncut).unwrap();

    let replica = rig.open("asha");
    assert_eq!((shown(&replica), replica.link().outbox), (vec!["one".to_owned()], 0));
}

#[test]
fn torn_and_damaged_lines_spoil_no_others() {
    let mut rig = Rig::without_bus();
    decide(&rig.open("asha"), "one");
    let mut outbox = fs::OpenOptions::new().append(true).open(rig.path(OUTBOX)).unwrap();
    outbox.write_all(b"\0\0\xff\n{\"at\":17,\"submiss").unwrap();
    decide(&rig.open("asha"), "two");

    rig.start_bus();
    rig.open("asha").close(PATIENCE);
    assert_eq!((rig.logged(), outbox_bytes(&rig)), (vec!["one".to_owned(), "two".to_owned()], 0));
}

#[test]
fn a_damaged_state_is_fetched_again() {
    let rig = Rig::new();
    let replica = rig.open("asha");
    decide(&replica, "one");
    replica.close(PATIENCE);
    fs::write(rig.path("asha/state.json"), "{\"bui").unwrap();
    assert_eq!(shown(&rig.open_synced("asha")), ["one"]);
}

#[test]
fn an_outbox_that_is_never_empty_is_still_cut() {
    let rig = Rig::new();
    let relay = crate::relay::Relay::insert(&rig);
    let replica = rig.open_synced("asha");
    // One report is large enough to be worth cutting, and the one after it cannot be confirmed.
    let wordy = datum_core::Change { sources: vec!["x".repeat(2000); 600], ..rename("email", "contact") };
    let receipts = relay.receipts.blocking_lock();
    replica.report(&person("asha"), publish(branch_of("asha"), "c1", &[wordy])).unwrap();
    decide(&replica, "one");
    eventually(|| outbox_bytes(&rig) < 1000);
    decide(&replica, "two");
    drop((replica, receipts));

    assert_eq!(shown(&rig.open_synced("asha")), ["one", "two"]);
}

#[test]
fn a_folder_serves_one_replica_at_a_time() {
    let rig = Rig::without_bus();
    let first = rig.open("asha");
    assert!(matches!(rig.try_open("asha"), Err(ReplicaError::InUse(_))));
    first.close(FOREVER);
    assert!(rig.try_open("asha").is_ok());
}

/// Guards the stored format: an upgrade must deliver what the release before it left behind.
#[test]
fn a_stored_outbox_is_delivered_whole() {
    let (rig, stored) = (Rig::new(), include_str!("../fixtures/outbox.jsonl"));
    fs::create_dir(rig.path("asha")).unwrap();
    fs::write(rig.path(OUTBOX), stored).unwrap();
    rig.open_synced("asha");

    let events = rig.runtime.block_on(rig.client().events(&shop(), &Default::default())).unwrap().events;
    for line in stored.lines() {
        assert!(events.iter().any(|envelope| line.contains(envelope.command.as_str())), "{line}");
    }
}
