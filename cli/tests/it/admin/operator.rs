//! The commands that go straight to the database.

use datum_testdb::TestDatabase;

use super::{admin, column, refused};
use crate::support::*;
use crate::team_support::*;

fn await_refusal(machine: &Machine, cause: &str) -> Result {
    eventually("the node has heard", || Ok(machine.try_datum(&machine.root, &["whoami"])?.stderr.contains(cause)))
}

#[test]
fn a_first_token_needs_no_server_and_is_all_that_is_printed() -> Result {
    let (database, host) = (TestDatabase::create(), machine()?);
    let who = ["--org", "acme", "--email", "asha@example.com", "--role", "owner"];
    let run = host.try_datum(&host.root, &[&["admin", "token", "--database-url", &database.url], &who[..]].concat())?;
    assert_eq!((run.stdout.split_whitespace().count(), run.stderr.as_str()), (1, ""));

    let node = Node::start(&host, &["--database-url", &database.url])?;
    let asha = node.logged_in(run.stdout.trim())?;
    assert_mentions(&asha.datum(&asha.root, &["whoami"])?, &["asha@example.com", "owner of acme"]);
    Ok(())
}

#[test]
fn an_organisations_own_quota_overrides_the_nodes() -> Result {
    let team = Team::start_with(&["--quota", "members=1,streams=off"])?;
    let asha = team.machine("asha", "owner")?;
    let add_ben = ["members", "set", "ben@example.com", "--role", "member"];
    assert_mentions(&refused(&asha, &add_ben)?, &["quota of members is 1"]);

    admin(&team.host, &["db", "quotas", ORG, "members=2"])?;
    admin(&team.host, &["db", "quotas", ORG, "rate=900"])?;
    assert_mentions(&admin(&team.host, &["db", "orgs"])?, &[ORG, "members=2 rate=900"]);
    admin(&asha, &add_ben)?;

    admin(&team.host, &["db", "quotas", ORG, "members=default"])?;
    let quotas = &json(&asha, &asha.root, &["admin", "org"])?["quotas"];
    assert_eq!([&quotas["members"], &quotas["requests_per_second"]], [1, 900]);
    assert!(quotas["streams"].is_null());

    assert_mentions(&refused(&team.host, &["db", "quotas", ORG, "seats=3"])?, &["members, workspaces"]);
    assert_mentions(&refused(&team.host, &["db", "quotas", ORG, "rate=-1"])?, &["rate=default"]);
    assert_mentions(&refused(&team.host, &["db", "quotas", "acne"])?, &["no organisation acne"]);
    Ok(())
}

#[test]
fn a_token_outlives_a_rotation_but_not_its_key() -> Result {
    let team = Team::start()?;
    let asha = team.machine("asha", "owner")?;
    let first = column(&team.host, &["db", "keys"], "keys", "id")?.remove(0);
    let retire = ["db", "keys", "retire", first.as_str().unwrap()];
    assert_mentions(&refused(&team.host, &retire)?, &["rotate first"]);

    admin(&team.host, &["db", "keys", "rotate"])?;
    assert_eq!(column(&team.host, &["db", "keys"], "keys", "signs")?, [false, true]);
    let ben = team.machine("ben", "member")?;
    admin(&asha, &["members"])?;

    admin(&team.host, &retire)?;
    await_refusal(&asha, "retired key")?;
    admin(&ben, &["members"])?;
    Ok(())
}

#[test]
fn the_operator_erases_one_organisation_and_no_other() -> Result {
    let team = Team::start()?;
    let (asha, rita) = (team.machine("asha", "owner")?, team.node.logged_in(&team.token("rival", "rita", "owner")?)?);
    assert_mentions(&refused(&team.host, &["db", "erase", "rival", "--confirm", ORG])?, &["nothing was erased"]);
    admin(&team.host, &["db", "erase", "rival", "--confirm", "rival"])?;
    assert_eq!(column(&team.host, &["db", "orgs"], "orgs", "id")?, [ORG]);
    assert!(!team.database.dump().contains("rita@example.com"));
    await_refusal(&rita, "401")?;
    admin(&asha, &["org"])?;
    Ok(())
}
