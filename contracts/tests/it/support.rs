use std::collections::BTreeMap;

use datum_contracts::{Finder, Paths, Reading, Snapshot, Sources, Verdict, can_read, read};
use datum_core::{Change, ContractKind};

pub type Files<'a> = &'a [(&'a str, &'a str)];

pub const START: &str = "
CREATE TABLE users (id serial PRIMARY KEY, email text NOT NULL, nickname text,
    gravatar_hash text, team_id int REFERENCES teams);
CREATE TABLE invites (id serial PRIMARY KEY, email text NOT NULL, sender_id int REFERENCES users (id));
CREATE TABLE teams (id serial PRIMARY KEY, name text);
CREATE TABLE coupons (id serial PRIMARY KEY, code text);
";
pub const TIDY: &str = "
ALTER TABLE users RENAME COLUMN email TO contact_email;
ALTER TABLE users DROP COLUMN gravatar_hash;
ALTER TABLE coupons RENAME TO vouchers;
ALTER TABLE teams ADD COLUMN motto text;
";

pub fn kinds_of(path: &str) -> Vec<ContractKind> {
    ContractKind::ALL.into_iter().filter(|kind| can_read(*kind, path)).collect()
}

pub fn snapshot(files: Files) -> Snapshot {
    let reading = |path, text| read(&kinds_of(path), path, text).unwrap_or_else(|error| panic!("{path}: {error}"));
    let readings: Vec<(&str, Reading)> = files.iter().map(|&(path, text)| (path, reading(path, text))).collect();
    Snapshot::assemble(readings.iter().map(|(path, reading)| (*path, reading)))
}

/// `base` with `edits` written over it. The text `-` deletes a file.
pub fn edited(base: Files, edits: Files) -> Snapshot {
    let files: BTreeMap<_, _> = base.iter().chain(edits).copied().collect();
    snapshot(&files.into_iter().filter(|(_, text)| *text != "-").collect::<Vec<_>>())
}

pub fn changes(base: Files, edits: Files) -> Vec<Change> {
    edited(base, edits).changes_since(&snapshot(base))
}

/// For a checkout that does not have the edits yet.
pub fn finder(base: Files, edits: Files) -> Finder {
    Finder::new(snapshot(base).surface().clone(), changes(base, edits))
}

pub fn shop() -> Finder {
    finder(&[("migrations/0001_start.sql", START)], &[("migrations/0002_tidy.sql", TIDY)])
}

/// The other files of a checkout.
pub struct Project<'a>(Files<'a>, Paths);

impl<'a> Project<'a> {
    pub fn of(files: Files<'a>) -> Self {
        Self(files, Paths::new(files.iter().map(|(path, _)| *path)))
    }
}

impl Sources for Project<'_> {
    fn paths(&self) -> &Paths {
        &self.1
    }

    fn text(&self, path: &str) -> Option<String> {
        self.0.iter().find(|(known, _)| *known == path).map(|(_, text)| (*text).to_owned())
    }
}

#[track_caller]
pub fn expect(finder: &Finder, path: &str, verdict: Verdict, texts: &[&str]) {
    expect_among(&[], finder, path, verdict, texts);
}

/// Checks the weightiest verdict on each text, and reports all that differ.
#[track_caller]
pub fn expect_among(files: Files, finder: &Finder, path: &str, verdict: Verdict, texts: &[&str]) {
    let mut wrong = Vec::new();
    for text in texts {
        assert!(finder.mentions(text), "no changed name is in {text}");
        let uses = finder.uses(path, text, &Project::of(files));
        if uses.iter().map(|found| found.verdict).min() != Some(verdict) {
            let found: Vec<_> = uses.iter().map(|found| format!("{:?} {:?}", found.verdict, found.evidence)).collect();
            wrong.push(format!("{text}\n    {}", found.join("\n    ")));
        }
    }
    assert!(wrong.is_empty(), "expected {verdict:?}:\n{}", wrong.join("\n"));
}
