//! Quotas by the names that the command line gives them.

use datum_core::api::Quotas;

use super::output::or_else;
use crate::render::Table;

type Field = fn(&mut Quotas) -> &mut Option<u32>;

/// Each has its name, what it counts, and its field.
const QUOTAS: [(&str, &str, Field); 5] = [
    ("members", "members", |quotas| &mut quotas.members),
    ("workspaces", "workspaces", |quotas| &mut quotas.workspaces),
    ("tokens", "each member's live tokens and open invites", |quotas| &mut quotas.tokens),
    ("rate", "requests a second, on each node", |quotas| &mut quotas.requests_per_second),
    ("streams", "open event streams, on each node", |quotas| &mut quotas.streams),
];

/// Such as `members=50`.
#[derive(Clone)]
pub struct Setting {
    field: Field,
    limit: Option<u32>,
}

impl Setting {
    /// `unset` is the word that stands for no number.
    pub fn parse(text: &str, unset: &str) -> Result<Self, String> {
        let (name, limit) = text.split_once('=').unwrap_or((text, ""));
        let unknown = || format!("use NAME=NUMBER, where NAME is one of {}", QUOTAS.map(|(name, ..)| name).join(", "));
        let (.., field) = QUOTAS.into_iter().find(|(known, ..)| *known == name.trim()).ok_or_else(unknown)?;
        match limit.trim() {
            word if word == unset => Ok(Self { field, limit: None }),
            number => {
                let limit = number.parse().map_err(|_| format!("use {name}=NUMBER or {name}={unset}"))?;
                Ok(Self { field, limit: Some(limit) })
            }
        }
    }
}

pub fn apply(settings: &[Setting], mut quotas: Quotas) -> Quotas {
    settings.iter().for_each(|Setting { field, limit }| *field(&mut quotas) = *limit);
    quotas
}

/// `unset` stands in for a quota that has no number.
pub fn table(mut quotas: Quotas, unset: &str) -> Table {
    let rows = QUOTAS.map(|(name, counts, field)| (name, or_else(*field(&mut quotas), unset), counts));
    Table::of(rows, |(name, limit, counts), table| table.row([&name, &limit, &counts]))
        .with_header(&["QUOTA", "LIMIT", "COUNTS"])
}

/// Those that an organisation has of its own, such as `members=50 rate=100`.
pub fn brief(mut quotas: Quotas) -> String {
    let set = QUOTAS.iter().filter_map(|(name, _, field)| field(&mut quotas).map(|limit| format!("{name}={limit}")));
    or_else(set.reduce(|all, next| format!("{all} {next}")), "the defaults")
}
