//! A change's life.

use std::slice::from_ref;
use std::sync::Arc;
use std::time::Duration;

use datum_core::limits::{CLONE_LEASE, CLONE_RENEWAL, LANDED_LIFE, PUSHED_LEASE, WITHDRAWN_LIFE};
use datum_core::{Change, ChangeKind, ContractKind, Name, Refusal, Versions, WithdrawalCause};

use crate::samples::*;
use crate::world::{NOTHING, World};

/// Asha has renamed `email` on her branch.
fn proposed() -> (World, Change) {
    let (mut world, change) = (World::with_trunk(), rename("email", "contact"));
    world.hold("asha", from_ref(&change));
    (world, change)
}

/// Ben has seen the trunk reach `c2` with her rename.
fn landed() -> (World, Change) {
    let (mut world, change) = proposed();
    world.run("ben", advance(Some("c1"), "c2", users_with(&["id", "contact"]), from_ref(&change)));
    (world, change)
}

#[test]
fn the_baseline_changes_nothing() {
    let mut world = World::default();
    let kinds = world.run("asha", advance(None, "c1", users_with(&["contact"]), &[rename("email", "contact")]));
    assert_eq!(kinds, ["trunk_advanced"]);
    assert_eq!((world.state.version, world.state.contract_version(&users())), (0, 1));
}

#[test]
fn the_baseline_lands_what_was_proposed_before_it() {
    let (mut world, change) = (World::default(), rename("email", "contact"));
    world.hold("asha", from_ref(&change));
    world.run("asha", advance(None, "c1", users_with(&["contact"]), &[]));
    assert!(world.tracked(&change).is_landed());
}

#[test]
fn a_proposal_advances_both_versions_once() {
    let (mut world, change) = proposed();
    assert_eq!(world.tracked(&change).versions, Versions { contract: 2, workspace: 1 });
    assert_eq!(world.tracked(&change).id.from_version, 1);
    assert_eq!(world.hold("asha", &[change.clone(), change]), NOTHING);
}

#[test]
fn a_new_reason_revises_the_change_under_the_same_version() {
    let (mut world, change) = proposed();
    let explained = Change { reason: Some("phone signups".to_owned()), ..change.clone() };
    assert_eq!(world.hold("asha", from_ref(&explained)), ["change_revised"]);
    assert_eq!((&world.tracked(&change).change, world.state.version), (&explained, 1));
}

#[test]
fn a_pulled_change_keeps_its_author_and_outlives_the_one_who_pulled_it() {
    let (mut world, change) = proposed();
    assert_eq!(world.hold("ben", from_ref(&change)), ["holder_updated"]);
    assert_eq!(world.hold("ben", &[]), ["holder_released"]);
    assert_eq!(world.tracked(&change).author, person("asha"));
    assert_eq!(world.tracked(&change).home(), Some(&branch_of("asha")));
}

#[test]
fn an_undone_change_is_not_revived_by_a_branch_stacked_on_it() {
    let (mut world, change) = proposed();
    world.hold("ben", from_ref(&change));
    world.hold("asha", &[]);
    assert_eq!(world.hold("ben", from_ref(&change)), NOTHING);
    assert_eq!(world.withdrawal(&change), Some(WithdrawalCause::Undone));
}

#[test]
fn its_author_can_make_an_undone_change_again() {
    let (mut world, change) = proposed();
    world.hold("asha", &[]);
    world.hold("asha", from_ref(&change));
    assert!(world.tracked(&change).is_live());
    assert_eq!(world.tracked(&change).id.from_version, 3);
}

#[test]
fn a_change_moves_to_the_holder_that_stays_and_ends_with_the_last() {
    let (mut world, change) = proposed();
    world.run("asha", publish(id("pushed:work"), "c1", from_ref(&change)));
    world.pass(CLONE_LEASE);
    assert_eq!(world.tracked(&change).home(), Some(&id("pushed:work")));
    world.run("ben", publish(id("pushed:work"), "c1", &[]));
    assert_eq!(world.withdrawal(&change), Some(WithdrawalCause::Abandoned));
}

#[test]
fn a_change_lapses_when_its_holder_goes_silent() {
    for (holder, lease) in [(branch_of("asha"), CLONE_LEASE), (id("pushed:work"), PUSHED_LEASE)] {
        let (mut world, change) = (World::with_trunk(), rename("email", "contact"));
        world.run("asha", publish(holder, "c1", from_ref(&change)));
        assert_eq!(world.pass(lease - Duration::from_millis(1)), NOTHING);
        assert_eq!(world.pass(Duration::from_millis(1)), ["change_withdrawn", "holder_released"]);
        assert_eq!(world.withdrawal(&change), Some(WithdrawalCause::Lapsed));
        assert_eq!(world.pass(WITHDRAWN_LIFE), ["changes_forgotten"]);
    }
}

#[test]
fn publishing_again_renews_a_clone() {
    let (mut world, change) = proposed();
    world.pass(CLONE_RENEWAL);
    assert_eq!(world.hold("asha", &[change]), ["holder_updated"]);
    assert_eq!(world.pass(CLONE_LEASE - CLONE_RENEWAL), NOTHING);
}

#[test]
fn landing_keeps_the_author_and_the_contract_version() {
    let (world, change) = landed();
    assert!(world.tracked(&change).is_landed());
    assert_eq!(world.tracked(&change).author, person("asha"));
    assert_eq!((world.state.contract_version(&users()), world.state.version), (2, 2));
}

#[test]
fn a_branch_that_is_behind_never_proposes_what_has_landed() {
    let (mut world, change) = landed();
    world.hold("asha", from_ref(&change));
    world.hold("cy", from_ref(&change));
    assert!(world.tracked(&change).is_landed());

    world.pass(LANDED_LIFE);
    world.hold("asha", &[change]);
    assert!(world.state.changes.is_empty());
}

#[test]
fn an_old_clone_cannot_roll_the_trunk_back() {
    let (mut world, _) = landed();
    for from in [None, Some("c0"), Some("c1")] {
        assert_eq!(world.run("cy", advance(from, "c1", users_with(&["id", "email"]), &[])), NOTHING);
    }
}

#[test]
fn declaring_a_name_again_ends_the_change_that_retired_it() {
    let (mut world, change) = landed();
    let again = column_change("email", ChangeKind::Added { value: None });
    world.run("ben", advance(Some("c2"), "c3", users_with(&["id", "contact", "email"]), &[again]));
    assert!(!world.state.changes.contains_key(&change.key()));
}

#[test]
fn competing_changes_are_listed_in_the_order_of_the_log() {
    let (mut world, _) = proposed();
    world.hold("ben", &[rename("email", "address")]);
    let successors: Vec<_> = world.state.live_changes().iter().map(|tracked| tracked.change.successor()).collect();
    assert_eq!(successors, [Some("contact"), Some("address")]);
}

#[test]
fn only_its_author_or_an_admin_withdraws_a_change() {
    let (mut world, change) = proposed();
    assert!(matches!(world.attempt("ben", withdraw(&change, true)), Err(Refusal::Forbidden(_))));
    assert!(matches!(world.attempt("root", withdraw(&change, false)), Err(Refusal::Forbidden(_))));
    assert_eq!(world.run("root", withdraw(&change, true)), ["change_withdrawn"]);
    assert_eq!(world.run("asha", withdraw(&change, false)), NOTHING);
    assert_eq!(world.hold("asha", from_ref(&change)), NOTHING);
    assert_eq!(world.withdrawal(&change), Some(WithdrawalCause::Requested));
}

#[test]
fn a_landed_or_unknown_change_cannot_be_withdrawn() {
    let (mut world, change) = landed();
    assert!(matches!(world.attempt("asha", withdraw(&change, false)), Err(Refusal::Conflict(_))));
    assert!(matches!(world.attempt("asha", withdraw(&rename("a", "b"), false)), Err(Refusal::NotFound(_))));
}

#[test]
fn a_waiver_covers_one_holder_goes_in_the_ledger_and_ends_at_landing() {
    let (mut world, change) = proposed();
    let waiver = waive(&change, branch_of("ben"), "src/a.ts");
    assert_eq!(world.run("ben", waiver.clone()), ["decision_recorded", "waiver_granted"]);
    assert_eq!(world.run("ben", waiver), NOTHING);

    let is_waived = |world: &World, who, file| world.state.is_waived(&change.key(), &branch_of(who), file);
    assert!(is_waived(&world, "ben", "src/a.ts"));
    assert!(!is_waived(&world, "ben", "src/b.ts") && !is_waived(&world, "cy", "src/a.ts"));
    world.run("asha", advance(Some("c1"), "c2", users_with(&["contact"]), from_ref(&change)));
    assert!(!is_waived(&world, "ben", "src/a.ts"));
}

#[test]
fn only_the_first_real_denial_touches_the_change() {
    let (mut world, change) = proposed();
    world.run("cy", deny(&change, "s3", branch_of("cy"), true));
    world.run("ben", deny(&change, "s2", branch_of("ben"), false));
    let changes = world.state.changes.clone();
    world.run("cy", deny(&change, "s3", branch_of("cy"), false));
    assert_eq!(world.tracked(&change).first_denial.as_ref().unwrap().by, person("ben"));
    assert!(Arc::ptr_eq(&changes, &world.state.changes));
}

#[test]
fn a_decision_that_lands_enters_the_ledger() {
    let mut world = World::with_trunk();
    let decided = Change {
        contract: datum_core::ContractId::new(ContractKind::Decision, "money"),
        owner: Name::plain("money"),
        member: None,
        ..column_change("", ChangeKind::Added { value: Some("Money is cents".to_owned()) })
    };
    world.run("asha", advance(Some("c1"), "c2", Default::default(), &[decided]));
    assert_eq!(world.state.decisions[0].what.text, "Money is cents");
}
