//! Guards the stored format. Add lines to the fixture for a new kind; never change those that are there.

use std::collections::BTreeSet;

use datum_core::{Envelope, Event, Workspace};
use serde_json::Value;

use crate::samples::*;

const STORED: &str = include_str!("../fixtures/events.jsonl");

fn stored() -> impl Iterator<Item = Envelope> {
    STORED.lines().map(|line| serde_json::from_str(line).expect(line))
}

#[test]
fn stored_events_are_read_and_written_without_loss() {
    for (line, envelope) in STORED.lines().zip(stored()) {
        let json: Value = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::to_value(&envelope).unwrap(), json);
        assert_eq!(json["event"]["kind"], envelope.event.kind());
    }
}

#[test]
fn the_fixture_has_every_kind() {
    // Serde cannot list an enum's variants, but `Event::kind` must name each to compile.
    let arms = include_str!("../../src/event.rs").lines().filter_map(|line| line.split_once("=> \""));
    let kinds: BTreeSet<_> = arms.map(|(_, kind)| kind.trim_end_matches("\",")).filter(|&it| it != "unknown").collect();
    assert_eq!(stored().map(|envelope| envelope.event.kind()).collect::<BTreeSet<_>>(), kinds);
}

#[test]
fn stored_ids_are_the_ones_that_this_build_derives() {
    let keys = stored().filter_map(|envelope| match envelope.event {
        Event::ChangeProposed { id, change, .. } => Some((id.key, change.key())),
        _ => None,
    });
    let (stored, derived): (Vec<_>, Vec<_>) = keys.unzip();
    assert!(stored.contains(&rename("email", "contact").key()));
    assert_eq!(stored, derived);
}

#[test]
fn an_unknown_kind_only_advances_the_sequence() {
    let event = serde_json::from_str(r#"{"kind": "lane_started", "lane": 7}"#).unwrap();
    let mut state = Workspace::default();
    let unknown = Envelope { event, ..stored().next().unwrap() };
    state.apply(&unknown);
    assert_eq!(state, Workspace { seq: 1, stamp: unknown.stamp(), ..Workspace::default() });
}
