//! Guards the stored format. Add lines to the fixture for a new kind; never change those that are there.

use std::collections::BTreeSet;

use datum_core::org::Org;
use datum_core::{Command, Envelope, Event, Projection, Workspace};
use serde_json::{Value, json};

use crate::samples::*;

fn stored() -> impl Iterator<Item = Envelope> {
    WORKSPACE_EVENTS.lines().map(|line| serde_json::from_str(line).expect(line))
}

/// `source` defines the events. Serde cannot list their kinds, but `kind` must name each to compile.
fn has_every_kind_without_loss<P: Projection>(lines: &str, source: &str) {
    let mut found = BTreeSet::from(["unknown"]);
    for line in lines.lines() {
        let (json, envelope): (Value, Envelope<P::Event>) =
            (serde_json::from_str(line).unwrap(), serde_json::from_str(line).expect(line));
        assert_eq!(serde_json::to_value(&envelope).unwrap(), json);
        assert_eq!(json["event"]["kind"], P::kind(&envelope.event));
        found.insert(P::kind(&envelope.event));
    }
    let arms = source.lines().filter_map(|line| line.split_once("=> \""));
    assert_eq!(found, arms.map(|(_, kind)| kind.trim_end_matches("\",")).collect());
}

#[test]
fn every_kind_of_workspace_event_is_read_and_written_without_loss() {
    has_every_kind_without_loss::<Workspace>(WORKSPACE_EVENTS, include_str!("../../src/event.rs"));
}

#[test]
fn every_kind_of_organisation_event_is_read_and_written_without_loss() {
    has_every_kind_without_loss::<Org>(ORG_EVENTS, include_str!("../../src/org/event.rs"));
}

#[test]
fn the_stored_outbox_has_every_kind_of_report() {
    const NEVER_QUEUED: [&str; 3] = ["claim_exclusive", "withdraw_change", "expire"];
    let outbox = include_str!("../../../client-sdk/tests/fixtures/outbox.jsonl");
    // The complaint quotes the unknown kind, and then each known one.
    let complaint = serde_json::from_value::<Command>(json!({"kind": "none"})).unwrap_err().to_string();
    let kinds = complaint.split('`').skip(3).step_by(2);
    let missing: Vec<_> = kinds.filter(|kind| !outbox.contains(&format!(r#""command":{{"kind":"{kind}""#))).collect();
    assert_eq!(missing, NEVER_QUEUED);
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
