//! `invite` and `admin`, against a team's server.

mod history;
mod operator;

use serde_json::Value;

use crate::support::*;
use crate::team_support::*;

/// The `field` of each item in the list that `datum admin ARGS --json` prints under `key`.
fn column(machine: &Machine, args: &[&str], key: &str, field: &str) -> Result<Vec<Value>> {
    let listed = json(machine, &machine.root, &[&["admin"], args].concat())?;
    Ok(listed[key].as_array().unwrap().iter().map(|item| item[field].clone()).collect())
}

fn admin(machine: &Machine, args: &[&str]) -> Result<String> {
    machine.datum(&machine.root, &[&["admin"], args].concat())
}

fn refused(machine: &Machine, args: &[&str]) -> Result<String> {
    failure(machine, &machine.root, &[&["admin"], args].concat())
}

#[test]
fn an_invite_is_a_bare_link_that_works_once() -> Result {
    let team = Team::start()?;
    let asha = team.machine("asha", "admin")?;
    let run = asha.try_datum(&asha.root, &["invite", "Ben@example.com", "--role", "viewer", "--expires", "2h"])?;
    assert_mentions(&run.stderr, &["ben@example.com can join as viewer", "only on this machine"]);
    let output = run.success()?;
    let link = output.strip_suffix('\n').unwrap();
    assert!(link.starts_with(&format!("{}/join/", team.node.url)) && !link.contains(char::is_whitespace), "{link}");
    assert_mentions(&admin(&asha, &["invites"])?, &["ben@example.com", "viewer", "asha@example.com"]);

    let ben = team.node.stranger()?;
    assert_eq!(json(&ben, &ben.root, &["login", link])?["role"], "viewer");
    assert_mentions(&failure(&ben, &ben.root, &["login", link])?, &["invite"]);
    assert_mentions(&admin(&asha, &["invites"])?, &["No open invites"]);
    Ok(())
}

#[test]
fn a_revoked_invite_admits_nobody() -> Result {
    let team = Team::start()?;
    let (asha, ben) = (team.machine("asha", "admin")?, team.node.stranger()?);
    let issued = json(&asha, &asha.root, &["invite", "ben@example.com"])?;
    admin(&asha, &["invites", "revoke", issued["invite"]["id"].as_str().unwrap()])?;
    assert_mentions(&failure(&ben, &ben.root, &["login", issued["link"].as_str().unwrap()])?, &["invite"]);
    assert_eq!(column(&asha, &["members"], "members", "email")?, ["asha@example.com"]);
    Ok(())
}

#[test]
fn a_member_administers_only_while_their_role_allows() -> Result {
    let team = Team::start()?;
    let (asha, ben) = (team.machine("asha", "owner")?, team.machine("ben", "member")?);
    let add_ci = ["members", "set", "ci@example.com", "--role", "agent", "--name", "Nightly"];
    assert_mentions(&refused(&ben, &add_ci)?, &["role admin"]);

    admin(&asha, &["members", "set", "ben@example.com", "--role", "admin"])?;
    assert_eq!(admin(&ben, &add_ci)?, "Nightly <ci@example.com> has the role agent.\n");
    assert_eq!(column(&ben, &["members"], "members", "role")?, ["owner", "admin", "agent"]);

    assert_mentions(&refused(&asha, &["members", "remove", "asha@example.com"])?, &["last owner"]);
    admin(&asha, &["members", "remove", "ben@example.com"])?;
    assert_mentions(&refused(&ben, &["members"])?, &["401", "datum login"]);
    assert_mentions(&admin(&asha, &["org"])?, &["acme", "2 members", "0 workspaces", "QUOTA"]);
    Ok(())
}

#[test]
fn a_token_for_ci_keeps_to_its_workspace_until_it_is_revoked() -> Result {
    let team = Team::start()?;
    let asha = team.machine("asha", "admin")?;
    admin(&asha, &["members", "set", "ci@example.com", "--role", "agent"])?;
    let token = admin(&asha, &["tokens", "create", "nightly", "--email", "ci@example.com", "-w", "shop"])?;
    let mut ci = team.node.stranger()?;
    ci.env.insert("DATUM_TOKEN", token.trim().into());
    assert_eq!(admin(&ci, &["sessions", "-w", "shop"])?, "Nobody is at work in shop.\n");
    assert_mentions(&refused(&ci, &["sessions", "-w", "payroll"])?, &["the bus answered 40"]);

    let identity = json(&ci, &ci.root, &["whoami"])?;
    let (id, listed) = (identity["token_id"].as_str().unwrap(), admin(&asha, &["tokens"])?);
    assert_mentions(&listed, &[id, "nightly", "shop"]);
    assert!(!listed.contains(token.trim()));
    admin(&asha, &["tokens", "revoke", id])?;
    assert_mentions(&refused(&ci, &["sessions", "-w", "shop"])?, &["401"]);
    Ok(())
}

#[test]
fn erasure_waits_for_the_name() -> Result {
    let team = Team::start()?;
    let asha = team.machine("asha", "owner")?;
    assert_mentions(&refused(&asha, &["org", "erase"])?, &["cannot be undone", "--confirm acme"]);
    assert_mentions(&refused(&asha, &["org", "erase", "--confirm", "acne"])?, &["nothing was erased"]);

    // `script` lends it a terminal.
    let mut on_a_terminal = asha.command(&asha.root, "script");
    let typed = Run::with_stdin(on_a_terminal.args(["-qec", "datum admin org erase", "/dev/null"]), "acme\n")?;
    assert_mentions(&typed.success()?, &["Type its name", "Erased the organisation acme."]);
    assert_mentions(&refused(&asha, &["org"])?, &["401"]);
    Ok(())
}

#[test]
fn mistakes_are_met_with_a_way_on() -> Result {
    let machine = machine()?;
    for (args, advice) in [
        (&["admin", "members"][..], "datum login LINK"),
        (&["invite", "ben"], "NAME@DOMAIN"),
        (&["invite", "--role", "boss"], "owner, admin, member, agent, viewer"),
        (&["invite", "--expires", "soon"], "such as 30m"),
        (&["admin", "events", "-n", "1001"], "1..=1000"),
        (&["admin", "events", "--kind", "member_add"], "member_added"),
        (&["admin", "rebuild", "--org", "-w", "shop"], "cannot be used with"),
        (&["admin", "db", "orgs"], "--database-url"),
    ] {
        assert_mentions(&failure(&machine, &machine.root, args)?, &[advice]);
    }
    Ok(())
}
