//! Times a first scan of real repositories, and the fence on their largest source files.
//!
//! `cargo bench --bench repositories -- FOLDER...` takes the absolute paths of working trees or git directories.
//! The files of each one's HEAD are copied to a sealed machine, where a teammate renames three columns.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use datum_checkout::{Checkout, Git, Location};
use datum_cli::sandbox::{Agent, Machine};
use datum_contracts::has_grammar;
use serde_json::{Value, json};

const FILES: usize = 5;
const MOST_LINES: usize = 6000;
/// Longer lines mark a file as minified.
const LONGEST_LINE: usize = 2000;
const RUNS: usize = 7;
const RETIRED: [&str; 3] = ["flux_rating", "name", "id"];
const TABLE: &str = "CREATE TABLE gadgets (id int, name text, flux_rating int);\n";
/// The repository's own hooks and git filters must not run.
const LEFT_OUT: [&str; 4] = [".claude/", ".gitattributes", "datum.json", "datum.config.json"];

fn main() -> Result<()> {
    let folders: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).map(PathBuf::from).collect();
    for folder in folders {
        println!("\n## {}\n", folder.display());
        if let Err(error) = measure(&folder) {
            println!("Not measured: {error:#}");
        }
    }
    Ok(())
}

fn measure(folder: &Path) -> Result<()> {
    let files = files_of(folder)?;
    let mut tree: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    tree.push(("gadgets/migrations/0001_start.sql", TABLE));
    let machine = Machine::new(Path::new(env!("CARGO_BIN_EXE_datum")))?;
    let origin = machine.origin("repository", &tree)?;
    let root = machine.checkout(&origin, "ben")?;

    let began = Instant::now();
    let checkout = Checkout::open(Location::at(&root).context("the clone is gone")?)?;
    let (scan, surface) = (began.elapsed(), checkout.surface());
    let watched = tree.iter().filter(|(path, _)| checkout.is_watched(path)).count();
    let (contracts, kilobytes) = (surface.contracts.len(), serde_json::to_vec(surface)?.len() / 1000);
    println!(
        "First scan: {scan:.0?}. {} files, {watched} watched, {contracts} contracts in {kilobytes} kB.",
        tree.len()
    );

    // A new station holds only this checkout.
    machine.datum(&root, &["down"])?;
    machine.datum(&root, &["status"])?;
    let ben = Agent::start(&machine, &root)?;
    println!("Station: {}.\n", memory(&machine).unwrap_or_else(|| "its memory is unknown".to_owned()));

    let renames = RETIRED.map(|name| format!("ALTER TABLE gadgets RENAME COLUMN {name} TO new_{name};\n")).concat();
    machine.agent(&origin, "asha")?.write("gadgets/migrations/0002_renames.sql", &renames)?;
    ben.datum(&["sync"])?;
    println!("| File | Lines | Watched | Edit: {} | Whole file, new |", RETIRED.join(" | Edit: "));
    println!("|---|---|---|---|---|---|---|");
    tree.retain(|(path, text)| has_grammar(path) && text.lines().all(|line| line.len() <= LONGEST_LINE));
    let sized = tree.into_iter().map(|(path, text)| (text.lines().count(), path, text));
    let mut sized: Vec<_> = sized.filter(|&(lines, ..)| lines <= MOST_LINES).collect();
    sized.sort_by_key(|&(lines, ..)| std::cmp::Reverse(lines));
    for (lines, path, text) in sized.into_iter().take(FILES) {
        let is_watched = if checkout.is_watched(path) { "yes" } else { "no" };
        println!("| {path} | {lines} | {is_watched} | {} |", times(&ben, path, text)?.join(" | "));
    }
    Ok(())
}

/// The text files of HEAD.
fn files_of(folder: &Path) -> Result<Vec<(String, String)>> {
    let folder = &folder.canonicalize()?;
    let bare = || Location { root: folder.clone(), git_dir: folder.clone(), common_dir: folder.clone() };
    let checkout = Checkout::unread(Location::at(folder).unwrap_or_else(bare))?;
    let listing = Git::new(folder).text(&["ls-tree", "-rz", "--full-tree", "HEAD"])?;
    let regular = listing.split('\0').filter(|entry| entry.starts_with("100")).filter_map(|it| it.split_once('\t'));
    let paths = regular.map(|(_, path)| path).filter(|path| !LEFT_OUT.iter().any(|part| path.contains(part)));
    let paths: Vec<_> = paths.collect();
    let texts = checkout.texts_at(checkout.refs.head.as_ref().context("it has no commit")?, &paths)?;
    Ok(paths.into_iter().map(str::to_owned).zip(texts).filter(|(_, text)| !text.is_empty()).collect())
}

/// One for an edit with each retired name, and one for writing the same text under a new name.
fn times(agent: &Agent, path: &str, text: &str) -> Result<Vec<String>> {
    let file = agent.checkout.join(path);
    let (anchor, indent) = anchor_in(text).context("no line is unique")?;
    let mut times = Vec::new();
    for name in RETIRED {
        let member = if path.ends_with(".php") { format!("$gadget->{name}") } else { format!("gadget.{name}") };
        times.push(median(agent, "Edit", |run| {
            let new = format!("{indent}show({member}, {run});\n{anchor}");
            json!({ "file_path": file, "old_string": anchor, "new_string": new })
        })?);
    }
    let copy = file.with_file_name(format!("copy_{}", file.file_name().unwrap_or_default().display()));
    times.push(median(
        agent,
        "Write",
        |run| json!({ "file_path": copy, "content": text.to_owned() + &"\n".repeat(run) }),
    )?);
    Ok(times)
}

/// A line that occurs once, with its indent: the first `return` after the middle, if there is one.
fn anchor_in(text: &str) -> Option<(&str, &str)> {
    let lines: Vec<_> = text.lines().collect();
    let (first, second) = lines.split_at(lines.len() / 2);
    let all = second.iter().chain(first).copied();
    let returns = all.clone().filter(|line| line.trim_start().starts_with("return "));
    let line = returns.chain(all).find(|line| !line.trim().is_empty() && text.matches(line).count() == 1)?;
    Some((line, &line[..line.len() - line.trim_start().len()]))
}

/// Of the hook before a write, as a whole process. No two runs have the same text, so none is cached.
fn median(agent: &Agent, tool: &str, input: impl Fn(usize) -> Value) -> Result<String> {
    let (mut times, mut is_denied) = (Vec::<Duration>::new(), false);
    for run in 0..RUNS {
        let fields = json!({ "tool_name": tool, "tool_input": input(run) });
        let began = Instant::now();
        let reply = agent.fire("PreToolUse", tool, fields)?;
        times.push(began.elapsed());
        ensure!(!reply.crashed, "the hook failed");
        is_denied = reply.denied;
    }
    times.sort();
    Ok(format!("{:.1?}{}", times[RUNS / 2], if is_denied { ", denied" } else { "" }))
}

fn memory(machine: &Machine) -> Option<String> {
    let process = std::fs::read_to_string(machine.root.join("datum/station.lock")).ok()?;
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.trim())).ok()?;
    let megabytes = |field| {
        let kilobytes = status.lines().find_map(|line| line.strip_prefix(field))?.trim_end_matches("kB");
        Some(kilobytes.trim().parse::<usize>().ok()? / 1024)
    };
    Some(format!("{} MB resident, {} MB of it not shared with files", megabytes("VmRSS:")?, megabytes("RssAnon:")?))
}
