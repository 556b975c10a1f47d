//! Verdicts on the values of enums.

use datum_core::Contract;

use super::Judge;
use crate::names::{fold, unqualified};
use crate::schema::ENUM_VALUE;
use crate::text::{identifiers, line_start, listed};
use crate::uses::site::{Access, Site};
use crate::uses::spot::Refers;

/// How far from a value the name of its table is looked for.
const REACH_BYTES: usize = 400;

impl Judge<'_> {
    /// `None` if the change is to no enum's value.
    pub(super) fn enum_value(&mut self, site: &Site) -> Option<Refers> {
        let is_value = |member: &datum_core::Member| member.value.as_deref() == Some(ENUM_VALUE);
        let declared = self.spot.surface.contracts.get(&self.change.contract);
        let member =
            self.change.member.as_ref().filter(|_| declared.is_some_and(|it| it.members.iter().any(is_value)))?;
        let (word, name) = (self.spot.word(), fold(unqualified(&self.change.owner.name)));
        let (before, after) = (&self.spot.text[..self.spot.range.start], &self.spot.text[self.spot.range.end..]);
        let is_quoted = before.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`', '\\'])
            || before.ends_with(':') && !before.ends_with("::");
        let is_named = |receiver: &String| {
            fold(receiver) == name || receiver.ends_with("_pb2") || self.change.owner.aliases.contains(receiver)
        };
        Some(match site {
            Site::Inert("it is in a comment" | "it is markup" | "it is in a message for people") => {
                self.conclude(Refers::No, "it is in a comment or in prose")
            }
            _ if self.is_accessor => self.conclude(Refers::Yes, "it is the generated name of the enum's value"),
            Site::Member(read)
                if read.access == Access::Read
                    && !read.is_guess
                    && self.resolution.receiver.as_ref().is_some_and(is_named) =>
            {
                self.conclude(Refers::Yes, format!("`{word}` is a value of the enum {}", self.change.owner.name))
            }
            _ if is_quoted && member.spellings().any(|spelling| spelling == word) => self.quoted_value(before),
            _ => self.conclude(Refers::No, "nothing ties it to the enum"),
        })
    }

    /// `role = 'admin'`, `{ role: "admin" }` and `role IN ('owner', 'admin')` name the column just before the value.
    fn quoted_value(&mut self, before: &str) -> Refers {
        let near = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH_BYTES))..];
        let values = self.spot.surface.contracts.get(&self.change.contract);
        let is_filler =
            |word: &&str| listed("in not is equals eq", word) || values.is_some_and(|it| it.member(word).is_some());
        let line = &near[line_start(near, near.len())..];
        let mut column = identifiers(line).rfind(|word| !is_filler(word));
        if column.is_some_and(|word| {
            self.change.owner.spellings().any(|name| unqualified(name) == word && name.contains(char::is_uppercase))
        }) {
            return self.conclude(Refers::Yes, "it is a value of a variable that has the enum as its type");
        }
        // A `switch` and an `INSERT` name the column further up.
        if column.is_some_and(|word| listed("case when", word)) || identifiers(line).any(|word| word == "VALUES") {
            let members = || {
                self.spot
                    .surface
                    .contracts
                    .values()
                    .flat_map(|table| &table.members)
                    .filter(|it| it.target.as_ref() == Some(&self.change.contract))
            };
            column = identifiers(near).rfind(|word| members().any(|it| it.name.spellings().any(|name| name == *word)));
        }
        let column = column.map(fold);
        let leads_here = |table: &&Contract| {
            let mut typed = table.members.iter().filter(|member| member.target.as_ref() == Some(&self.change.contract));
            typed.any(|member| member.name.spellings().any(|spelling| Some(fold(spelling)) == column))
        };
        let tables: Vec<_> =
            self.spot.surface.contracts.values().filter(leads_here).map(|table| &table.name.name).collect();
        let around = &self.spot.text[self.spot.range.end..];
        let around = identifiers(near).rev().chain(identifiers(&around[..around.floor_char_boundary(REACH_BYTES / 4)]));
        let mut nouns =
            around.filter(|word| Some(fold(word)) != column).filter_map(|word| self.resolver.nouns.of_variable(word));
        let nearest = nouns.find(|(entity, _)| column.as_ref().is_some_and(|column| entity.has(column)));
        match nearest.map(|(entity, _)| &entity.table) {
            Some(table) if tables.contains(&table) => {
                self.conclude(Refers::Yes, format!("it is a value for a member of {table} that holds the enum"))
            }
            None if !tables.is_empty() => {
                self.conclude(Refers::Perhaps, "it is a value for something named like a member that holds the enum")
            }
            _ => self.conclude(Refers::No, "it is a value for something else"),
        }
    }
}
