//! Running an organisation, through the client.

use datum_client::{Client, redeem, split_invite_link, whoami};
use datum_core::api::{EventQuery, NewInvite, PageQuery, Role};
use datum_core::{Change, ContractId, WorkspaceId};
use datum_server::{Server, StartError, TeamOptions};
use serde_json::Value;

use crate::samples::*;
use crate::support::*;
use crate::team::*;

async fn exported(client: &Client, workspace: Option<&WorkspaceId>) -> Vec<Value> {
    let (mut export, mut bytes) = (client.audit(workspace).await.unwrap(), Vec::new());
    while let Some(chunk) = export.chunk().await.unwrap() {
        bytes.extend(chunk);
    }
    String::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn one_of_those_who_race_for_an_invite_joins_and_no_secret_is_stored() {
    let team = Team::start().await;
    let (asha, other) = (team.member("asha", Role::Owner).await, team.another_node().await);
    let link = asha.invite(&NewInvite::default()).await.unwrap().link;
    let (url, code) = split_invite_link(&link).unwrap();
    assert_eq!(url, team.node.url);
    assert!(team.node.http.get(&link).send().await.unwrap().text().await.unwrap().contains("datum login"));
    assert_refused(redeem(url, code, &person("ASHA")).await, 409, "a member already");
    assert_refused(redeem(url, code, &person("no one")).await, 422, "invalid email");
    assert_eq!(asha.invites().await.unwrap().len(), 1);

    let (ben, chen) = (person("ben"), person("chen"));
    let (first, second) = tokio::join!(redeem(url, code, &ben), redeem(&other.url, code, &chen));
    let (won, lost) = if first.is_ok() { (first, second) } else { (second, first) };
    assert_refused(lost, 404, "used");
    let login = won.unwrap();
    assert_eq!(whoami(url, &login.person.unwrap().token).await.unwrap().role, Role::Member);
    assert_eq!((asha.members().await.unwrap().len(), asha.invites().await.unwrap().len()), (2, 0));

    let dump = team.database.dump();
    assert!(dump.contains("invite_created") && !dump.contains(code) && !dump.contains(&login.agent.token));
}

#[tokio::test]
async fn a_link_starts_with_the_public_url() {
    let team = Team::with(|options| options.public_url = Some("https://bus.example.com/datum/".to_owned())).await;
    let asha = team.member("asha", Role::Owner).await;
    let issued = asha.invite(&NewInvite::default()).await.unwrap();
    let (url, code) = split_invite_link(&issued.link).unwrap();
    assert_eq!(url, "https://bus.example.com/datum");
    asha.revoke_invite(&issued.invite.id).await.unwrap();
    assert_refused(redeem(&team.node.url, code, &person("ben")).await, 404, "revoked");

    let options = TeamOptions { public_url: Some("bus.example.com".to_owned()), ..team.options.clone() };
    assert!(matches!(Server::team(options).await, Err(StartError::PublicUrl)));
}

#[tokio::test]
async fn a_team_can_run_on_sqlite() {
    let log = Log::new();
    let team = Team::with(|options| options.database_url = format!("sqlite:{}", log.path().display())).await;
    team.token("asha", Role::Owner).await;
    let login = team.operator.login(&acme(), &id("asha@example.com"), "laptop").await.unwrap();
    client(&team.node, &login.agent.token).submit(&shop(), &decisions(1..=1)).await.unwrap();

    let restarted = team.another_node().await;
    team.node.stop().await;
    assert_eq!(client(&restarted, &login.agent.token).workspaces().await.unwrap()[0].created_by, person("asha"));
}

#[tokio::test]
async fn a_workspace_is_seen_in_parts() {
    let team = Team::start().await;
    let (asha, ben) = (team.member("asha", Role::Admin).await, team.member("ben", Role::Member).await);
    let carts: ContractId = id("api.GET /carts/{id}");
    let change = Change { contract: carts.clone(), reason: Some("clearer".to_owned()), ..rename("total", "sum") };
    let commands = [
        advance(None, "c1", users_with(&["email"]), &[]),
        join("s1", branch_of("ben")),
        join("s2", branch_of("ben")),
        edit("s1", "src/a.ts"),
        publish(branch_of("ben"), "c1", &[change]),
        decision("one"),
        decision("two"),
    ];
    let batch: Vec<_> = (0..).zip(commands).map(|(index, it)| submission(&index.to_string(), it)).collect();
    ben.submit(&shop(), &batch).await.unwrap();

    let summary = asha.workspace(&shop()).await.unwrap();
    assert_eq!((summary.contracts, summary.live_changes, summary.sessions), (1, 1, 2));
    let contracts = asha.contracts(&shop()).await.unwrap();
    assert_eq!(
        Vec::from_iter(contracts.iter().map(|it| (it.trunk.is_some(), it.changes.len()))),
        [(true, 0), (false, 1)]
    );
    assert_eq!(asha.contract(&shop(), &carts).await.unwrap(), contracts[1]);
    let version = asha.contract_versions(&shop(), &carts, &PageQuery::default()).await.unwrap().items.remove(0);
    assert_eq!(
        (version.by, version.why.unwrap(), version.branch.unwrap()),
        (person("ben"), "clearer".into(), "work".into())
    );
    let last = asha.decisions(&shop(), &PageQuery { newest_first: true, limit: Some(1), ..PageQuery::default() }).await;
    assert!(last.is_ok_and(|page| page.more && page.items[0].text == "two"));

    assert_eq!(asha.claims(&shop()).await.unwrap().iter().map(|it| &it.edited).collect::<Vec<_>>(), [&["src/a.ts"]]);
    asha.end_session(&shop(), &id("s1")).await.unwrap();
    assert_eq!(asha.sessions(&shop()).await.unwrap().iter().map(|it| it.id.as_str()).collect::<Vec<_>>(), ["s2"]);

    let state = asha.state(&shop()).await.unwrap();
    assert_eq!(asha.rebuild(Some(&shop())).await.unwrap(), state.seq);
    assert_eq!(asha.state(&shop()).await.unwrap(), state);
}

#[tokio::test]
async fn an_audit_has_every_event_of_its_organisation_and_no_other() {
    let team = Team::start().await;
    let asha = team.member("asha", Role::Owner).await;
    team.token_in("rival", "rita", Role::Owner).await;
    asha.submit(&shop(), &decisions(1..=1000)).await.unwrap();
    asha.submit(&shop(), &decisions(1001..=1005)).await.unwrap();

    let (own, of_shop) = (asha.rebuild(None).await.unwrap() as usize, exported(&asha, Some(&shop())).await);
    assert!(of_shop.iter().map(|line| line["seq"].as_u64().unwrap()).eq(1..=1005));
    let all = exported(&asha, None).await;
    assert_eq!(all[own..], of_shop);
    assert!(
        all.iter().all(|line| line["org"] == "acme")
            && all[0]["workspace"].is_null()
            && all[own]["workspace"] == "shop"
    );

    let query = EventQuery { kinds: vec!["member_added".to_owned()], ..EventQuery::default() };
    let added = asha.org_events(&query).await.unwrap().events;
    assert_eq!(added.iter().map(|it| &it["event"]["email"]).collect::<Vec<_>>(), ["asha@example.com"]);
}

#[tokio::test]
async fn erasing_needs_confirmation_and_leaves_nothing() {
    let team = Team::start().await;
    let asha = team.member("asha", Role::Owner).await;
    team.token_in("rival", "rita", Role::Owner).await;
    asha.submit(&shop(), &[submission("a", decision("first secret"))]).await.unwrap();
    asha.submit(&id("blog"), &[submission("a", decision("second secret"))]).await.unwrap();

    assert_refused(asha.erase_workspace(&shop(), "yes").await, 400, "confirm");
    assert_refused(asha.erase_workspace(&id("shpo"), "shpo").await, 404, "no workspace");
    asha.erase_workspace(&shop(), "shop").await.unwrap();
    assert_eq!((asha.head(&shop()).await.unwrap(), asha.organisation().await.unwrap().workspaces), (0, 1));
    let dump = team.database.dump();
    assert!(!dump.contains("first secret") && dump.contains("second secret") && dump.contains("workspace_erased"));

    asha.erase_organisation("acme").await.unwrap();
    assert!(!team.database.dump().contains("acme"));
    assert_eq!(
        team.operator.organisations().await.unwrap().iter().map(|it| it.id.as_str()).collect::<Vec<_>>(),
        ["rival"]
    );
    team.token("asha", Role::Owner).await;
    assert_refused(asha.members().await, 401, "revoked");

    team.operator.erase(&id("rival")).await.unwrap();
    assert!(team.operator.erase(&id("rival")).await.unwrap_err().to_string().contains("no organisation"));
}
