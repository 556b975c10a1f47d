//! Reads the contracts of a repository's export and reports what was understood:
//! `cargo run --release -p datum-contracts --example survey -- FOLDER [--unknown] [--tables]`.
//!
//! `--unknown` lists the SQL statements that were not understood, and `--tables` the tables that were found.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use datum_contracts::{Snapshot, can_read, coverage, default_watch, read};
use datum_core::ContractKind;
use globset::{GlobBuilder, GlobSet};

const SKIPPED_FOLDERS: [&str; 4] = [".git", "node_modules", "target", "vendor"];

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(env::args().nth(1).ok_or("usage: survey FOLDER [--unknown] [--tables]")?);
    let wants = |flag: &str| env::args().any(|argument| argument == flag);
    let watches: Vec<_> = ContractKind::ALL.into_iter().map(watch).collect::<Result<_, _>>()?;

    let (mut readings, mut refused, mut reading_time) = (Vec::new(), 0, Duration::ZERO);
    let (mut understood, mut statements) = (0, 0);
    for file in files_under(&root)? {
        let path = file.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
        let watching = watches.iter().filter(|(kind, globs)| globs.is_match(&path) && can_read(*kind, &path));
        let kinds: Vec<_> = watching.map(|(kind, _)| *kind).collect();
        if kinds.is_empty() {
            continue;
        }
        let text = String::from_utf8_lossy(&fs::read(&file)?).into_owned();
        if kinds.contains(&ContractKind::Db) {
            let sql = coverage(&path, &text);
            understood += sql.understood;
            statements += sql.understood + sql.unknown.len();
            sql.unknown.iter().filter(|_| wants("--unknown")).for_each(|sql| println!("unknown {path}: {sql}"));
        }
        let began = Instant::now();
        let reading = read(&kinds, &path, &text);
        reading_time += began.elapsed();
        match reading {
            Ok(reading) => readings.push((path, reading)),
            Err(error) => {
                refused += 1;
                println!("refused {path}: {error}");
            }
        }
    }
    let began = Instant::now();
    let snapshot = Snapshot::assemble(readings.iter().map(|(path, reading)| (path.as_str(), reading)));
    let assembly_time = began.elapsed();

    let contracts = &snapshot.surface().contracts;
    for (id, table) in contracts.iter().filter(|(id, _)| id.kind == ContractKind::Db && wants("--tables")) {
        println!("table {id} {:?} in {}", table.name.aliases, table.source);
        for column in &table.members {
            let target = column.target.as_ref().map(|target| format!(" -> {target}")).unwrap_or_default();
            println!(
                "  {} {:?}: {}{target}",
                column.name.name,
                column.name.aliases,
                column.value.as_deref().unwrap_or("-")
            );
        }
    }
    println!("{} files read in {reading_time:.0?}, {refused} refused", readings.len());
    println!("{} contracts assembled in {assembly_time:.0?}", contracts.len());
    if statements > 0 {
        let share = 100.0 * understood as f64 / statements as f64;
        println!("{understood} of {statements} SQL statements understood ({share:.1}%)");
    }
    Ok(())
}

fn watch(kind: ContractKind) -> Result<(ContractKind, GlobSet), globset::Error> {
    let glob = |glob| GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
    Ok((kind, GlobSet::new(default_watch(kind).map(glob).collect::<Result<Vec<_>, _>>()?)?))
}

fn files_under(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                files.push(entry.path());
            } else if entry.file_type()?.is_dir() && !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name) {
                folders.push(entry.path());
            }
        }
    }
    files.sort();
    Ok(files)
}
