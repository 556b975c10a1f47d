//! Whose a change is, and whether it is live, as clones and branches come and go.

use serde_json::json;

use crate::support::*;

#[test]
fn decisions_and_landed_changes_survive_a_first_commit_and_a_first_remote() -> Result {
    let machine = machine()?;
    let checkout = machine.repository("shop", "asha")?;
    machine.datum(&checkout, &["init"])?;
    machine.datum(&checkout, &["decide", "Money is cents"])?;
    put(&checkout, SHOP)?;
    machine.commit(&checkout, "Start")?;
    Agent::start(&machine, &checkout)?.write(RENAME_PATH, RENAME)?;
    machine.commit(&checkout, "Rename")?;
    machine.datum(&checkout, &["sync"])?;
    machine.datum(&checkout, &["down"])?;

    machine.git(&machine.root, &["init", "--bare", "origin.git"])?;
    machine.git(&checkout, &["remote", "add", "origin", "../origin.git"])?;
    machine.git(&checkout, &["push", "origin", "main"])?;
    assert_eq!(machine.datum(&checkout, &["show", "decisions"])?.matches("Money is cents").count(), 1);
    assert_mentions(&Agent::start(&machine, &checkout)?.write("src/find.ts", STALE)?.text(), &["It is on main"]);
    Ok(())
}

#[test]
fn a_deleted_clone_stops_fencing() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    std::fs::remove_dir_all(&asha.checkout)?;
    ben.datum(&["down"])?;
    eventually("it is withdrawn", || Ok(ben.datum(&["log", "--json"])?.contains("change_withdrawn")))?;
    assert!(!ben.write("src/find.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn a_withdrawn_change_is_not_revived_by_a_new_branch_or_a_pull() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    asha.datum(&["withdraw", "users.email"])?;
    machine.git(&asha.checkout, &["switch", "--create", "asha/two"])?;
    machine.commit(&asha.checkout, "Rename")?;
    asha.stop(false)?;
    machine.git(&ben.checkout, &["pull", "--ff-only", "../shop-asha", "asha/two"])?;
    assert!(!ben.write("src/find.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn a_proposed_revert_frees_the_name_that_it_brings_back() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    machine.commit(&asha.checkout, "Rename")?;
    machine.git(&asha.checkout, &["push", "origin", "HEAD:main"])?;
    asha.write("db/migrations/0003_back.sql", "ALTER TABLE users RENAME COLUMN contact_email TO email;\n")?;
    assert!(ben.write("src/find.ts", &STALE.replace("email", "contact_email"))?.denied);
    assert!(!ben.write("src/find.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn a_change_stays_its_makers_through_a_stash_and_a_write_that_never_ran() -> Result {
    let machine = machine()?;
    let asha = machine.agent(&shop(&machine)?, "asha")?;
    let other = Agent::start(&machine, &asha.checkout)?;
    let input = json!({ "file_path": asha.checkout.join(RENAME_PATH), "content": "CREATE TABLE carts (id int);" });
    other.fire("PreToolUse", "Write", json!({ "tool_name": "Write", "tool_input": input }))?;
    put(&asha.checkout, &[(RENAME_PATH, RENAME)])?;
    asha.stop(false)?;
    assert!(other.write("src/other.ts", STALE)?.denied);

    asha.edit(RENAME_PATH, "contact_email", "mail")?;
    for stash in [&["stash", "--include-untracked"], &["stash", "pop"]] {
        machine.git(&asha.checkout, stash)?;
        asha.stop(false)?;
    }
    assert!(!asha.write("src/own.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn the_waiver_that_a_denial_offers_works_from_a_subdirectory() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let inner = Agent::start_in(&machine, &ben.checkout, &ben.checkout.join("src"))?;
    assert!(inner.write("src/find.ts", STALE)?.denied);
    inner.datum(&["waive", "db.users.email", "src/find.ts", "--why", "ships first"])?;
    assert!(!inner.write("src/find.ts", STALE)?.denied);
    assert_mentions(&failure(&machine, &inner.cwd, &["waive", "users.email", "**", "--why", "all"])?, &["not globs"]);
    Ok(())
}

#[test]
fn a_clone_goes_on_publishing_after_its_git_identity_changes() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    machine.identify(&asha.checkout, "asha-at-work")?;
    asha.edit(RENAME_PATH, "contact_email", "mail")?;
    assert_mentions(&ben.write("src/find.ts", STALE)?.text(), &["is now mail"]);
    Ok(())
}
