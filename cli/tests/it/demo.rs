//! `demo`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::*;

/// The demo, and the folder in which it makes its own.
fn demo(machine: &Machine) -> Result<(Command, PathBuf)> {
    let temporary = machine.root.join("tmp");
    fs::create_dir(&temporary)?;
    let mut command = machine.command(&machine.root, "datum");
    command.arg("demo").env("TMPDIR", &temporary);
    Ok((command, temporary))
}

fn assert_nothing_is_left(machine: &Machine, temporary: PathBuf) -> Result {
    assert_eq!(fs::read_dir(&temporary)?.count(), 0);
    assert_eq!(json(machine, &machine.root, &["down"])?["stopped"], false, "it used the caller's own home");
    Ok(())
}

#[test]
fn the_demo_denies_a_stale_write_and_accepts_the_corrected_one() -> Result {
    let machine = machine()?;
    let (mut command, temporary) = demo(&machine)?;
    let report: Value = serde_json::from_str(&Run::of(command.arg("--json"))?.success()?)?;
    let bens: Vec<_> = report["steps"].as_array().unwrap().iter().filter(|step| step["who"] == "ben").collect();
    assert_eq!(bens.iter().map(|step| &step["outcome"]).collect::<Vec<_>>(), ["ok", "DENIED", "accepted", "ok"]);
    assert_mentions(bens[1]["told"].as_str().unwrap(), &["db.users.email is now contact_email", "asha"]);
    assert_nothing_is_left(&machine, temporary)
}

#[test]
fn the_demo_fails_if_the_fence_does_not_hold() -> Result {
    let machine = machine()?;
    // A git that puts each new clone in shadow mode.
    let real = Run::of(machine.command(&machine.root, "sh").args(["-c", "command -v git"]))?.success()?;
    let shadow = r#"[ "$1" = switch ] && echo '{"mode": "shadow"}' > datum.config.json"#;
    put(&machine.root, &[("bin/git", &format!("#!/bin/sh\n{shadow}\nexec '{}' \"$@\"\n", real.trim()))])?;
    fs::set_permissions(machine.root.join("bin/git"), fs::Permissions::from_mode(0o755))?;

    let (mut command, temporary) = demo(&machine)?;
    let run = Run::of(&mut command)?;
    assert_eq!(run.code, Some(1), "{run:#?}");
    assert_mentions(&run.stderr, &["the demo expected ben's stale write to be denied"]);
    assert_nothing_is_left(&machine, temporary)
}

#[test]
fn an_interrupted_demo_cleans_up() -> Result {
    let machine = machine()?;
    let (mut command, temporary) = demo(&machine)?;
    let running = Background::spawn(&mut command)?;
    running.read_until("The agents are scripted")?;
    assert_eq!(running.signal("INT")?, Some(1));
    assert_nothing_is_left(&machine, temporary)
}
