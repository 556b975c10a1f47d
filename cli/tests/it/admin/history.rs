//! Looking into a workspace, exporting it and erasing it.

use std::path::PathBuf;

use serde_json::Value;

use super::{admin, column, refused};
use crate::support::*;
use crate::team_support::*;

/// An owner's checkout of the shop, whose rename of `users.email` has reached the bus.
fn renamed_shop(asha: &Machine) -> Result<(PathBuf, String)> {
    let agent = asha.agent(&shop(asha)?, "asha")?;
    agent.write(RENAME_PATH, RENAME)?;
    agent.datum(&["claim", "Phone signups"])?;
    eventually("the bus has the claim", || Ok(agent.datum(&["admin", "claims"])?.contains("Phone signups")))?;
    let workspace = json(asha, &agent.checkout, &["status"])?["workspace"].as_str().unwrap().to_owned();
    Ok((agent.checkout, workspace))
}

#[test]
fn the_workspace_is_the_checkouts_unless_one_is_named() -> Result {
    let team = Team::start()?;
    let asha = team.machine("asha", "owner")?;
    let (checkout, workspace) = renamed_shop(&asha)?;
    for (args, shown) in [
        (&["contracts"][..], &["db.users", "db.invoices", "is now contact_email"][..]),
        (&["contracts", "db.users"], &["db.users is at v2", "On the trunk", "Live changes", "phone signups"]),
        (&["versions", "db.users"], &["v2", "proposed", "asha/work", "phone signups"]),
        (&["events", "--contract", "db.users"], &["asha proposed on asha/work"]),
        (&["sessions"], &["asha/work"]),
    ] {
        assert_mentions(&asha.datum(&checkout, &[&["admin"], args].concat())?, shown);
        assert_mentions(&admin(&asha, &[args, &["--workspace", &workspace]].concat())?, shown);
        assert_mentions(&refused(&asha, args)?, &["no workspace is named", "datum admin workspaces"]);
    }
    assert_mentions(&asha.datum(&checkout, &["admin", "workspaces", "show"])?, &[&workspace, "1 live change"]);
    assert_mentions(&refused(&asha, &["workspaces", "show", "shpo"])?, &["there is no workspace shpo"]);

    let sessions = column(&asha, &["claims", "-w", &workspace], "claims", "session")?;
    for session in &sessions {
        admin(&asha, &["sessions", "end", session.as_str().unwrap(), "-w", &workspace])?;
    }
    assert_mentions(&admin(&asha, &["claims", "-w", &workspace])?, &["Nothing is claimed"]);
    Ok(())
}

#[test]
fn a_page_says_where_the_next_one_starts() -> Result {
    let team = Team::start()?;
    let asha = team.machine("asha", "owner")?;
    let (checkout, workspace) = renamed_shop(&asha)?;
    for decision in ["First", "Second", "Third"] {
        asha.datum(&checkout, &["decide", decision])?;
    }
    let ledger = ["decisions", "-w", &workspace];
    eventually("the bus has the decisions", || Ok(admin(&asha, &ledger)?.contains("Third")))?;
    for (start, first_page, rest) in
        [(&[][..], ["Second", "Third"], "First"), (&["--after", "0"], ["First", "Second"], "Third")]
    {
        let args = [&ledger[..], &["-n", "2"], start].concat();
        assert_eq!(column(&asha, &args, "decisions", "text")?, first_page);
        let text = admin(&asha, &args)?;
        let onward: Vec<_> = text.trim_end_matches(".\n").rsplit("use ").next().unwrap().split(' ').collect();
        assert_eq!(column(&asha, &[&ledger[..], &onward].concat(), "decisions", "text")?, [rest]);
    }

    let joined = column(&asha, &["events", "--org", "--kind", "member_added"], "events", "summary")?;
    assert!(matches!(&joined[..], [only] if only.as_str().unwrap().ends_with("added asha@example.com as owner")));
    assert_mentions(&refused(&asha, &["events", "-w", &workspace, "--kind", "member_added"])?, &["add --org"]);
    Ok(())
}

#[test]
fn the_audit_has_every_event_until_the_workspace_is_erased() -> Result {
    let team = Team::start()?;
    let asha = team.machine("asha", "owner")?;
    let (_, workspace) = renamed_shop(&asha)?;
    asha.datum(&asha.root, &["down"])?;
    let exported = |args: &[&str]| -> Result<Vec<Value>> {
        Ok(admin(&asha, args)?.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?)
    };
    let replayed = |args: &[&str]| -> Result<usize> {
        Ok(json(&asha, &asha.root, &[&["admin", "rebuild"], args].concat())?["seq"].as_u64().unwrap() as usize)
    };
    let (in_workspace, in_org) = (replayed(&["-w", &workspace])?, replayed(&["--org"])?);
    assert_eq!(exported(&["audit", "-w", &workspace])?.len(), in_workspace);
    assert_eq!(exported(&["audit"])?.len(), in_workspace + in_org);
    assert_mentions(&admin(&asha, &["audit"])?, &["member_added", "contact_email"]);

    assert_mentions(&refused(&asha, &["workspaces", "erase", &workspace])?, &["--confirm"]);
    assert_eq!(column(&asha, &["workspaces"], "workspaces", "id")?, [workspace.as_str()]);
    admin(&asha, &["workspaces", "erase", &workspace, "--confirm", &workspace])?;
    assert!(!admin(&asha, &["audit"])?.contains("contact_email"));
    assert_mentions(&admin(&asha, &["workspaces"])?, &["No workspaces"]);
    Ok(())
}
