//! Who may join an organisation, and what their tokens can become.

use datum_core::api::{NewToken, split_invite_link};
use datum_core::org::{Directive, OrgCommand, Permission, Quotas, Request, Role, TokenKind};
use datum_core::{Projection, Refusal};

use crate::org_world::*;
use crate::samples::id;

#[track_caller]
fn assert_refused(outcome: Result<(), Refusal>, cause: &str) {
    let refusal = outcome.expect_err("it was allowed").to_string();
    assert!(refusal.contains(cause), "{refusal}");
}

#[test]
fn only_a_person_who_may_write_approves() {
    let approvers = |kind| Vec::from_iter(Role::ALL.into_iter().filter(|&role| Permission::Approve.allows(role, kind)));
    assert_eq!(approvers(TokenKind::Person), [Role::Owner, Role::Admin, Role::Member]);
    assert_eq!(approvers(TokenKind::Agent), []);
}

#[test]
fn the_last_owner_stays() {
    let mut world = OrgWorld::staffed();
    assert_refused(world.ask("owner", remove("OWNER")), "last owner");
    assert_refused(world.ask("owner", set_role("owner", Role::Admin)), "last owner");
    world.ask("owner", set_role("admin", Role::Owner)).unwrap();
    world.ask("owner", remove("owner")).unwrap();
    assert_refused(world.ask("owner", log_in("late")), "revoked");
}

#[test]
fn nobody_reaches_above_their_own_role() {
    let mut world = OrgWorld::staffed();
    for request in [
        set_role("admin", Role::Owner),
        set_role("owner", Role::Viewer),
        remove("owner"),
        invite("code", Some(Role::Owner), None),
        invite("code", None, Some("owner")),
        mint("new", NewToken { role: Some(Role::Owner), ..NewToken::default() }),
        Request::RevokeToken { id: id("owner") },
    ] {
        assert_refused(world.ask("admin", request), "the role owner is above");
    }
    assert_refused(world.ask("member", Request::RevokeToken { id: id("viewer") }), "administering");
}

#[test]
fn an_invite_works_once_and_not_for_ever() {
    let mut world = OrgWorld::staffed();
    world.ask("admin", invite("open", None, None)).unwrap();
    world.ask("admin", invite("bound", Some(Role::Agent), Some("ci"))).unwrap();
    world.ask("admin", invite("late", None, None)).unwrap();

    assert_refused(world.direct(redeem("open", "Viewer")), "a member already");
    world.direct(redeem("open", "ben")).unwrap();
    assert_eq!(world.grant("open.person").unwrap().role(), Role::Member);
    assert_refused(world.direct(redeem("open", "chen")), "used");

    world.direct(redeem("bound", "chen")).unwrap();
    assert_eq!(
        (world.grant("bound.agent").unwrap().token.email.clone(), world.grant("bound.person")),
        (email("ci"), None)
    );
    world.now = world.now + 7 * DAY;
    assert_refused(world.direct(redeem("late", "chen")), "expired");
}

#[test]
fn an_invite_never_gives_more_than_its_maker_has() {
    let mut world = OrgWorld::staffed();
    world.ask("admin", invite("early", None, Some("ben"))).unwrap();
    world.ask("owner", set_role("ben", Role::Owner)).unwrap();
    assert_refused(world.direct(redeem("early", "ben")), "a member already");

    world.ask("admin", invite("back", Some(Role::Admin), None)).unwrap();
    world.ask("owner", set_role("admin", Role::Member)).unwrap();
    assert_refused(world.direct(redeem("back", "alias")), "revoked");
}

#[test]
fn a_member_invites_only_themselves() {
    let mut world = OrgWorld::staffed();
    assert_refused(world.ask("viewer", invite("code", None, Some("ben"))), "administering");
    world.ask("viewer", invite("second", None, Some("viewer"))).unwrap();
    world.direct(redeem("second", "anyone")).unwrap();
    assert_eq!(world.grant("second.person").unwrap().role(), Role::Viewer);

    world.ask("viewer", invite("spare", None, Some("viewer"))).unwrap();
    world.ask("admin", remove("viewer")).unwrap();
    assert_refused(world.direct(redeem("spare", "viewer")), "revoked");
}

#[test]
fn a_login_keeps_the_limits_of_its_token() {
    let mut world = OrgWorld::staffed();
    let (role, workspace) = (Some(Role::Viewer), Some(id("shop")));
    world
        .ask("owner", mint("ci", NewToken { role, workspace, expires_in_seconds: Some(60), ..NewToken::default() }))
        .unwrap();
    world.ask("ci", log_in("job")).unwrap();
    let (source, derived) = (world.grant("ci").unwrap(), world.grant("job.agent").unwrap());
    assert_eq!(world.grant("job.person"), None);
    assert_eq!((derived.role(), &derived.token.workspace), (Role::Viewer, &source.token.workspace));
    assert_eq!(derived.token.expires_at, source.token.expires_at);
    assert_refused(world.ask("job.agent", Request::Renew), "fixed life");
}

#[test]
fn a_login_outlives_the_operators_token_and_is_renewed() {
    let mut world = OrgWorld::staffed();
    world.ask("member", log_in("laptop")).unwrap();
    for _ in 0..4 {
        world.now = world.now + 89 * DAY;
        world.run(&OrgCommand::Expire).unwrap();
        world.ask("laptop.agent", Request::Renew).unwrap();
    }
    assert_eq!(world.state.tokens.len(), 2);
    assert_eq!(world.state.next_expiry(), Some(world.now + 9 * DAY));
}

#[test]
fn logging_out_does_not_hide_a_login_from_a_revocation() {
    let mut world = OrgWorld::staffed();
    world.ask("member", log_in("first")).unwrap();
    world.ask("first.agent", log_in("second")).unwrap();
    world.ask("first.person", Request::LogOut).unwrap();
    assert!(world.grant("first.agent").is_none() && world.grant("second.agent").is_some());
    world.ask("admin", Request::RevokeToken { id: id("member") }).unwrap();
    assert_eq!(world.grant("second.agent"), None);
}

#[test]
fn an_admin_makes_tokens_for_agents_but_not_for_people() {
    let mut world = OrgWorld::staffed();
    let token_for = |name| NewToken { email: Some(email(name)), ..NewToken::default() };
    assert_refused(world.ask("admin", mint("a", token_for("member"))), "is a person");
    let personal = NewToken { kind: Some(TokenKind::Person), ..token_for("agent") };
    assert_refused(world.ask("admin", mint("b", personal)), "cannot have a person's token");
    world.ask("admin", mint("c", token_for("agent"))).unwrap();
    world.ask("owner", set_role("agent", Role::Owner)).unwrap();
    assert_eq!(world.grant("c").unwrap().role(), Role::Agent);
}

#[test]
fn the_operator_promotes_but_never_demotes() {
    let mut world = OrgWorld::staffed();
    world.direct(bootstrap("owner", Role::Member, "lesser")).unwrap();
    world.direct(bootstrap("viewer", Role::Admin, "greater")).unwrap();
    let roles = ["lesser", "owner", "viewer"].map(|token| world.grant(token).unwrap().role());
    assert_eq!(roles, [Role::Member, Role::Owner, Role::Admin]);
}

#[test]
fn quotas_count_members_and_each_members_tokens() {
    let mut world = OrgWorld::staffed();
    world.default_quotas = Quotas { members: Some(5), tokens: Some(3), ..Quotas::default() };
    world.ask("admin", invite("code", None, None)).unwrap();
    assert!(matches!(world.direct(redeem("code", "ben")), Err(Refusal::OverQuota(_))));
    world.direct(Directive::SetQuotas { quotas: Quotas { members: Some(6), ..Quotas::default() } }).unwrap();
    world.direct(redeem("code", "ben")).unwrap();

    world.ask("viewer", log_in("one")).unwrap();
    assert!(matches!(world.ask("viewer", log_in("two")), Err(Refusal::OverQuota(_))));
    world.ask("member", log_in("three")).unwrap();
}

#[test]
fn a_link_splits_into_a_url_and_a_code() {
    assert_eq!(
        split_invite_link(" https://example.com/bus/join/acme_1f/\n"),
        Some(("https://example.com/bus", "acme_1f"))
    );
    for other in ["acme_1f", "/join/acme_1f", "https://example.com/join/", "https://example.com/join/a/b"] {
        assert_eq!(split_invite_link(other), None, "{other}");
    }
}
