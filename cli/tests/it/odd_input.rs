//! Files, payloads and places as they really come. None may crash or stall an agent.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::support::*;

fn hook(machine: &Machine, stdin: impl AsRef<[u8]>) -> Result<String> {
    Run::with_stdin(machine.command(&machine.root, "datum").args(["hook", "claude"]), stdin)?.success()
}

fn write_payload(cwd: &std::path::Path, path: &str, content: &str) -> String {
    let input = json!({ "file_path": cwd.join(path), "content": content });
    json!({ "session_id": "s", "cwd": cwd, "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input })
        .to_string()
}

#[test]
fn a_broken_payload_gets_no_answer() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let whole = write_payload(&ben.checkout, "src/find.ts", STALE);
    let (deep, huge) = ("[".repeat(100_000), write_payload(&ben.checkout, "a.ts", &"x".repeat(33 << 20)));
    for payload in ["", "{", "null", "{\"tool_input\": 7}", &whole[..whole.len() / 2], &deep, &huge] {
        assert_eq!(hook(&machine, payload)?, "");
    }
    assert_eq!(hook(&machine, [0xff, 0, 0xfe])?, "");
    assert_eq!(machine.datum(&machine.root, &["hook", "--no-such-flag"])?, "");
    assert_mentions(&hook(&machine, whole.replace("import", "/* \\ud83d */ import"))?, &["\"deny\""]);
    Ok(())
}

#[test]
fn a_hook_whose_input_never_ends_still_exits() -> Result {
    let machine = machine()?;
    let mut child = machine.command(&machine.root, "datum").args(["hook", "claude"]).stdin(Stdio::piped()).spawn()?;
    let _open = child.stdin.take();
    assert!(child.wait()?.success());
    Ok(())
}

#[test]
fn binary_and_huge_files_go_through() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    assert!(ben.write("src/blob.ts", &format!("\0\u{1}{STALE}"))?.is_silent());
    assert!(ben.write("src/huge.ts", &format!("{STALE}{}", "// filler\n".repeat(300_000)))?.is_silent());
    assert!(ben.edit("src/huge.ts", "const all", "const everyone")?.is_silent());
    assert!(ben.write("db/migrations/0003_blob.sql", "\0\0\0")?.is_silent());
    assert!(ben.stop(false)?.is_silent());
    assert!(ben.write("src/find.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn crlf_a_bom_spaces_and_accents_change_nothing() -> Result {
    let machine = machine()?;
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let origin = machine.origin("café shop", &[(SHOP[0].0, &windows(SHOP[0].1)), (SHOP[1].0, &windows(SHOP[1].1))])?;
    let (asha, ben) = (machine.agent(&origin, "asha")?, machine.agent(&origin, "ben")?);
    asha.write("db/migrations/0002 née.SQL", &windows(RENAME))?;

    let path = "src/mes requêtes.ts";
    put(&ben.checkout, &[(path, &windows("db.query(`SELECT id\n  FROM users`);\n"))])?;
    let (old, new) = ("id\n  FROM", "id,\n  email\n  FROM");
    let input = json!({ "file_path": ben.checkout.join(path), "old_string": old, "new_string": new });
    let reason = ben.call("Edit", input, || Ok(json!({})))?.text();
    assert_mentions(&reason, &["no login email\"", "src/mes requêtes.ts:2", "'src/mes requêtes.ts' --why"]);
    Ok(())
}

#[test]
fn a_folder_that_is_no_repository_is_left_alone() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let outside = Agent::start_in(&machine, &ben.checkout, &machine.root)?;
    assert!(outside.greeting.is_silent() && outside.stop(false)?.is_silent() && outside.end()?.is_silent());
    assert!(ben.write("../notes.ts", STALE)?.is_silent());
    assert!(ben.write(".git/notes.ts", STALE)?.is_silent());
    Ok(())
}

#[test]
fn a_repository_works_from_before_its_first_commit_with_no_remote() -> Result {
    let machine = machine()?;
    let checkout = machine.repository("new", "asha")?;
    machine.datum(&checkout, &["init"])?;
    let (first, second) = (Agent::start(&machine, &checkout)?, Agent::start(&machine, &checkout)?);
    assert!(first.write(SHOP[0].0, SHOP[0].1)?.is_silent());
    assert!(second.write("src/before.ts", STALE)?.is_silent());
    machine.commit(&checkout, "Start")?;
    first.write(RENAME_PATH, RENAME)?;
    assert!(second.write("src/find.ts", STALE)?.denied);
    machine.commit(&checkout, "Rename")?;
    assert!(second.write("src/find.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn a_long_home_works() -> Result {
    let mut machine = machine()?;
    machine.env.insert("DATUM_HOME", machine.root.join("très long ".repeat(20)).join("datum").into());
    let (_, ben) = after_rename(&machine)?;
    assert!(ben.write("src/find.ts", STALE)?.denied);
    Ok(())
}

#[test]
fn broken_settings_are_named_once_and_the_last_good_ones_hold() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let broken = "{\n  \"mode\": \"shadow\",\n  \"guard\": ]\n}\n";
    put(&ben.checkout, &[("datum.config.json", broken)])?;
    let reply = ben.write("src/find.ts", STALE)?;
    assert!(reply.denied);
    assert_mentions(&reply.warnings.concat(), &["datum.config.json", "line 3"]);
    assert!(ben.write("src/tax.ts", "")?.is_silent());
    assert_eq!(fs::read_to_string(ben.checkout.join("datum.config.json"))?, broken);
    Ok(())
}

#[test]
fn a_half_typed_schema_drops_nothing() -> Result {
    let machine = machine()?;
    let origin = shop(&machine)?;
    let (asha, ben) = (machine.agent(&origin, "asha")?, machine.agent(&origin, "ben")?);
    asha.write(SHOP[0].0, "CREATE TABLE users (id serial PRIMARY KEY, 'unclosed\n")?;
    assert!(ben.write("src/find.ts", STALE)?.is_silent());
    asha.datum(&["down"])?;
    asha.datum(&["sync"])?;
    assert!(ben.write("src/more.ts", STALE)?.is_silent());
    Ok(())
}
