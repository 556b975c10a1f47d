//! Whom an organisation lets in on an identity provider's word.

use datum_core::Refusal;
use datum_core::api::Role;
use datum_core::org::{Directive, Entrance, Invite, InviteDigest, Person, SignIn};

use crate::org_world::*;
use crate::samples::id;

fn person(name: &str, subject: &str) -> Person {
    let sign_in = SignIn { issuer: "https://id.example.com".to_owned(), subject: subject.to_owned() };
    Person { sign_in, email: email(name), name: String::new() }
}

fn enter(world: &mut OrgWorld, person: &Person, entrance: Entrance) -> Result<(), Refusal> {
    let ids = pair(&format!("login-{}", world.state.seq));
    world.direct(Directive::SignIn { person: person.clone(), entrance, ids, label: String::new() })
}

#[test]
fn an_email_counts_only_where_the_person_chose_the_organisation() {
    let (mut world, member) = (OrgWorld::staffed(), person("member", "7"));
    for entrance in [Entrance::Linked, Entrance::SignUp] {
        assert!(matches!(enter(&mut world, &member, entrance), Err(Refusal::Forbidden(_))));
    }
    enter(&mut world, &member, Entrance::Chosen).unwrap();
    enter(&mut world, &member, Entrance::Linked).unwrap();
}

#[test]
fn an_identity_belongs_to_one_member_and_goes_with_them() {
    let (mut world, member) = (OrgWorld::staffed(), person("member", "7"));
    enter(&mut world, &member, Entrance::Chosen).unwrap();
    enter(&mut world, &person("owner", "7"), Entrance::Chosen).unwrap();
    assert_eq!(world.state.member_signing_in(&member.sign_in), Some(&email("member")));
    assert!(world.state.members[&email("owner")].sign_ins.is_empty());
    let refusal = enter(&mut world, &person("member", "8"), Entrance::Chosen).unwrap_err();
    assert!(refusal.to_string().contains("another account"), "{refusal}");

    world.ask("admin", remove("member")).unwrap();
    for entrance in [Entrance::Linked, Entrance::Chosen, Entrance::SignUp] {
        assert!(matches!(enter(&mut world, &member, entrance), Err(Refusal::Forbidden(_))));
    }
}

#[test]
fn only_an_unexpired_invite_for_that_email_offers_a_role() {
    let (mut world, rita) = (OrgWorld::staffed(), person("rita", "7"));
    let (now, expires_at) = (world.now, world.now + DAY);
    let mut offer = |bound: Option<&str>, at| {
        let (digest, email, invited_by) = (InviteDigest::of("code"), bound.map(email), email("admin"));
        let invite = Invite { digest, role: Role::Viewer, email, invited_by, inviter_role: Role::Admin, expires_at };
        world.state.invites = std::sync::Arc::new([(id("invite"), invite)].into());
        world.state.role_offered(&rita, at).ok()
    };
    assert_eq!(offer(Some("rita"), now), Some(Role::Viewer));
    assert_eq!([offer(Some("rita"), expires_at), offer(Some("sam"), now), offer(None, now)], [None; 3]);
}

#[test]
fn an_organisation_is_founded_once() {
    let (mut world, asha) = (OrgWorld::default(), person("asha", "7"));
    for _ in 0..2 {
        enter(&mut world, &asha, Entrance::SignUp).unwrap();
    }
    assert!(matches!(enter(&mut world, &person("asha", "8"), Entrance::SignUp), Err(Refusal::Forbidden(_))));
    assert_eq!(world.state.members.values().map(|member| member.role).collect::<Vec<_>>(), [Role::Owner]);
}

#[test]
fn any_email_gives_a_readable_id_that_is_the_identitys_own() {
    let long = "a".repeat(200);
    for (name, start) in [("Asha.K+x", "asha-k-x-"), ("local", "local-"), ("..日本", "org-"), (&long, "aaaa")] {
        let [short, longer] = person(name, "7").org_ids();
        assert!(short.as_str().starts_with(start) && longer.as_str().starts_with(short.as_str()), "{short} {longer}");
        assert_ne!(short, person(name, "8").org_ids()[0]);
    }
}
