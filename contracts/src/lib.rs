//! Reads contracts from files, compares them, and finds their uses in source.
use std::sync::Arc;
use datum_core::{Change, ContractKind, Surface};
use serde::{Deserialize, Serialize};
pub const DEFAULT_WATCH: &[(ContractKind, &str)] = &[];
pub fn can_read(_kind: ContractKind, _path: &str) -> bool { false }
#[derive(Debug)]
pub struct Reading(());
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReadError { pub line: u32, pub cause: String }
pub fn read(_kind: ContractKind, _path: &str, _text: &str) -> Result<Reading, ReadError> { Ok(Reading(())) }
#[derive(Debug, Default)]
pub struct Snapshot { surface: Arc<Surface> }
impl Snapshot {
    pub fn assemble<'a>(_files: impl IntoIterator<Item = (&'a str, &'a Reading)>) -> Snapshot { Self::default() }
    pub fn surface(&self) -> &Arc<Surface> { &self.surface }
    pub fn changes_since(&self, _base: &Snapshot) -> Vec<Change> { Vec::new() }
}
pub fn describe_source(path: &str) -> String { path.into() }
pub fn is_history(_path: &str, _change: &Change) -> bool { false }
#[derive(Debug)]
pub struct Finder { changes: Vec<Change> }
impl Finder {
    pub fn new(_surface: Arc<Surface>, changes: Vec<Change>) -> Finder { Self { changes } }
    pub fn changes(&self) -> &[Change] { &self.changes }
    pub fn mentions(&self, _text: &str) -> bool { false }
    pub fn uses(&self, _path: &str, _text: &str) -> Vec<Use> { Vec::new() }
    pub fn added_uses(&self, _path: &str, _before: &str, _after: &str) -> Vec<Use> { Vec::new() }
}
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Use { pub change: usize, pub line: u32, pub name: String, pub verdict: Verdict, pub evidence: Vec<String> }
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict { Stale, Unclear, Touches, Innocent }
