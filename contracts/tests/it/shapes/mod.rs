//! The types of APIs, and uses in GraphQL documents.

mod exported;
mod graphql;
mod odd_input;
mod openapi;
mod protobuf;

use datum_core::{Contract, ContractId, ContractKind};

use crate::support::{Files, changes, snapshot};

/// The changes to shapes, in order of their wording.
fn told(base: Files, edits: Files) -> Vec<String> {
    let shapes = changes(base, edits).into_iter().filter(|change| !change.contract.name.contains(" /"));
    let mut told: Vec<_> = shapes.map(|change| change.to_string()).collect();
    told.sort();
    told
}

/// The changes that one replacement in a file makes.
#[track_caller]
fn after(path: &str, text: &str, from: &str, to: &str) -> Vec<String> {
    assert!(text.contains(from), "{from} is not in the file");
    told(&[(path, text)], &[(path, &text.replace(from, to))])
}

/// Each shape on one line, with its members' aliases and targets.
fn outline(files: Files) -> Vec<String> {
    let snapshot = snapshot(files);
    let shapes =
        snapshot.surface().contracts.iter().filter(|(id, _)| id.kind == ContractKind::Api && !id.name.contains(" /"));
    let line = |(id, contract): (&ContractId, &Contract)| {
        let members = contract.members.iter().map(|member| {
            let target = member.target.as_ref().map(|target| format!(">{}", target.name)).unwrap_or_default();
            format!(" {}{target}", member.name.spellings().collect::<Vec<_>>().join("/"))
        });
        format!("{} {}:{}", id.name, contract.value.as_deref().unwrap_or_default(), members.collect::<String>())
    };
    shapes.map(line).collect()
}

const NOTHING: [&str; 0] = [];
