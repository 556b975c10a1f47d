//! What holds of an organisation after any sequence of commands.

use datum_core::Projection;
use datum_core::api::NewToken;
use datum_core::org::{
    Directive, Entrance, InviteDigest, Org, OrgCommand, Person, Quotas, Request, Role, SignIn, TokenKind,
};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::org_world::*;
use crate::replay::through_json;
use crate::samples::id;
use crate::scripts::seeded;

const NAMES: &[&str] = &["owner", "admin", "member", "agent", "viewer", "ben"];

/// What one step draws on. Its indexes pick among whatever is live when its turn comes.
#[derive(Debug, Clone)]
struct Step {
    action: u8,
    actor: Index,
    target: Index,
    name: Option<&'static str>,
    role: Option<Role>,
    flag: bool,
}

fn script() -> impl Strategy<Value = Vec<Step>> {
    let parts =
        (0..14_u8, any::<(Index, Index, bool)>(), option::of(select(NAMES)), option::of(select(&Role::ALL[..])));
    let step =
        parts.prop_map(|(action, (actor, target, flag), name, role)| Step { action, actor, target, name, role, flag });
    proptest::collection::vec(step, 0..80)
}

fn pick<'a, T: ToString + 'a>(index: Index, keys: impl Iterator<Item = &'a T>) -> String {
    let keys: Vec<_> = keys.map(T::to_string).collect();
    if keys.is_empty() { "none".to_owned() } else { index.get(&keys).clone() }
}

fn command(world: &mut OrgWorld, step: &Step, fresh: &str) -> OrgCommand {
    let (state, default_quotas) = (&world.state, Quotas::default());
    let (name, role) = (step.name.unwrap_or("chen"), step.role.unwrap_or(Role::Member));
    let directive = |directive| OrgCommand::Directive { directive, default_quotas };
    let request = match step.action {
        0 => set_role(name, role),
        1 => remove(name),
        2 => invite(fresh, step.role, step.name),
        3 => Request::RevokeInvite { id: id(&pick(step.target, state.invites.keys())) },
        4 => {
            let (kind, workspace) = (step.flag.then_some(TokenKind::Person), step.name.map(|_| id("shop")));
            mint(fresh, NewToken { kind, workspace, role: step.role, ..NewToken::default() })
        }
        5 => Request::RevokeToken { id: id(&pick(step.target, state.tokens.keys())) },
        6 => log_in(fresh),
        7 if step.flag => Request::Renew,
        7 => Request::LogOut,
        8 if step.flag => Request::OpenWorkspace { workspace: id(name) },
        8 => Request::EraseWorkspace { workspace: id(name) },
        9 => return directive(redeem(&pick(step.target, state.invites.keys()), name)),
        10 => return directive(bootstrap(name, role, fresh)),
        11 => {
            let sign_in = SignIn { issuer: "https://id.example.com".to_owned(), subject: role.to_string() };
            let person = Person { sign_in, email: email(name), name: String::new() };
            let ids = pair(fresh);
            return directive(Directive::SignIn { person, entrance: Entrance::Chosen, ids, label: String::new() });
        }
        12 => {
            let quotas = Quotas { tokens: step.flag.then_some(4), ..default_quotas };
            return directive(Directive::SetQuotas { quotas });
        }
        _ => {
            world.now = world.now + if step.flag { 8 * DAY } else { DAY };
            return OrgCommand::Expire;
        }
    };
    OrgCommand::Request { token: id(&pick(step.actor, state.tokens.keys())), request, default_quotas }
}

/// Calls `check` with each command, the state before it and the world after it.
fn play(script: &[Step], check: impl Fn(&OrgCommand, &Org, &OrgWorld)) -> OrgWorld {
    let mut world = OrgWorld::staffed();
    for (number, step) in script.iter().enumerate() {
        let (before, command) = (world.state.clone(), command(&mut world, step, &format!("new{number}")));
        if world.run(&command).is_err() {
            assert_eq!(world.state, before);
        }
        check(&command, &before, &world);
    }
    world
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn replaying_the_log_from_any_snapshot_gives_the_live_projection(script in script(), cut: Index) {
        let world = play(&script, |_, _, _| {});
        let snapshot_at = cut.index(world.log.len() + 1) as u64;
        let mut replayed = Org::default();
        for envelope in &world.log {
            replayed.apply(&through_json(envelope));
            if replayed.seq == snapshot_at {
                replayed = through_json(&replayed);
            }
        }
        prop_assert_eq!(replayed, world.state);
    }

    #[test]
    fn an_owner_remains_and_nothing_outlives_its_member_or_its_time(script in script()) {
        play(&script, |_, _, OrgWorld { state, now, .. }| {
            assert!(state.members.values().any(|member| member.role == Role::Owner));
            assert!(state.tokens.keys().all(|id| state.grant(id, *now).is_some()));
            for invite in state.invites.values() {
                assert!(state.members[&invite.invited_by].role >= invite.role && invite.expires_at > *now);
            }
        });
    }

    #[test]
    fn no_token_makes_a_wider_one(script in script()) {
        play(&script, |command, before, OrgWorld { state, now, .. }| {
            let OrgCommand::Request { token, .. } = command else { return };
            for id in state.tokens.keys().filter(|id| !before.tokens.contains_key(id)) {
                let (maker, made) = (before.grant(token, *now).unwrap(), state.grant(id, *now).unwrap());
                assert!(made.role() <= maker.role() && made.token.kind <= maker.token.kind);
                assert!(maker.token.workspace.is_none() || made.token.workspace == maker.token.workspace);
            }
        });
    }
}

#[test]
fn a_stored_digest_is_the_one_that_this_build_derives() {
    let sha256_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(serde_json::to_value(InviteDigest::of("abc")).unwrap(), sha256_of_abc);
}
