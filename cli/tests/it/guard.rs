//! The check before an agent finishes.

use crate::support::*;

/// Ben, who wrote a query before Asha renamed its column.
fn overtaken(machine: &Machine) -> Result<Agent<'_>> {
    let origin = shop(machine)?;
    let (asha, ben) = (machine.agent(&origin, "asha")?, machine.agent(&origin, "ben")?);
    ben.write("src/find.ts", STALE)?;
    assert!(ben.stop(false)?.is_silent());
    asha.write(RENAME_PATH, RENAME)?;
    Ok(ben)
}

#[test]
fn it_names_the_line_even_once_committed_and_lets_go_after_the_fix() -> Result {
    let machine = machine()?;
    let ben = overtaken(&machine)?;
    machine.commit(&ben.checkout, "Find users")?;
    let reply = ben.stop(false)?;
    assert!(reply.denied && reply.mentions(&["src/find.ts:2", "contact_email"]), "{reply:?}");
    ben.edit("src/find.ts", "email", "contact_email")?;
    assert!(ben.stop(true)?.is_silent());
    Ok(())
}

#[test]
fn it_blocks_three_times_running_across_a_restart_then_tells_the_user() -> Result {
    let machine = machine()?;
    let ben = overtaken(&machine)?;
    assert!(ben.stop(false)?.denied && ben.stop(true)?.denied);
    ben.datum(&["down"])?;
    ben.datum(&["up"])?;
    assert!(ben.stop(true)?.denied);
    let fourth = ben.stop(true)?;
    assert!(!fourth.denied);
    assert_mentions(&fourth.warnings.concat(), &["src/find.ts:2"]);
    assert!(ben.stop(true)?.is_silent());
    assert!(ben.stop(false)?.denied, "the next turn starts afresh");
    Ok(())
}

#[test]
fn it_leaves_alone_what_the_trunk_had_and_what_others_wrote() -> Result {
    let machine = machine()?;
    let origin = machine.origin("shop", &[SHOP, &[("src/old.ts", STALE)]].concat())?;
    let (asha, ben) = (machine.agent(&origin, "asha")?, machine.agent(&origin, "ben")?);
    ben.edit("src/old.ts", "const all", "const everyone")?;
    put(&ben.checkout, &[("src/by_hand.ts", STALE)])?;
    asha.write(RENAME_PATH, RENAME)?;
    assert!(ben.stop(false)?.is_silent());
    Ok(())
}

#[test]
fn it_can_be_turned_off_while_the_fence_stays_on() -> Result {
    let machine = machine()?;
    let ben = overtaken(&machine)?;
    put(&ben.checkout, &[("datum.config.json", "{\"guard\": false}")])?;
    assert!(ben.stop(false)?.is_silent());
    assert!(ben.write("src/more.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn committing_straight_to_the_trunk_hides_nothing_from_it() -> Result {
    let machine = machine()?;
    let checkout = machine.repository("shop", "asha")?;
    put(&checkout, SHOP)?;
    machine.commit(&checkout, "Start")?;
    machine.datum(&checkout, &["init"])?;
    let (first, second) = (Agent::start(&machine, &checkout)?, Agent::start(&machine, &checkout)?);
    second.write("src/find.ts", STALE)?;
    first.write(RENAME_PATH, RENAME)?;
    machine.commit(&checkout, "Both")?;
    assert!(second.stop(false)?.denied);
    Ok(())
}

#[test]
fn a_moved_file_adds_only_what_is_new_in_it() -> Result {
    let machine = machine()?;
    let origin = machine.origin("shop", &[SHOP, &[("src/old.ts", STALE)]].concat())?;
    let (asha, ben) = (machine.agent(&origin, "asha")?, machine.agent(&origin, "ben")?);
    std::fs::rename(ben.checkout.join("src/old.ts"), ben.checkout.join("src/moved.ts"))?;
    ben.write("src/moved.ts", &format!("{STALE}db.query('UPDATE users SET email = NULL');\n"))?;
    asha.write(RENAME_PATH, RENAME)?;
    let reason = ben.stop(false)?.text();
    assert!(reason.contains("src/moved.ts:3") && !reason.contains("src/moved.ts:2"), "{reason}");
    Ok(())
}
