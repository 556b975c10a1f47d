//! The verdict on one site, for one change.

use datum_core::{Change, ChangeKind, ContractKind};

use super::Verdict;
use super::nouns::Entity;
use super::resolve::{Resolution, Resolver};
use super::site::Site;
pub(super) use super::spot::Refers;
use crate::migration::is_history;
use crate::names::fold;
use crate::text::is_within;

pub(super) struct Judge<'a> {
    pub resolver: &'a Resolver<'a>,
    /// Where the site's trails lead.
    pub resolution: &'a Resolution,
    /// All known changes, of which `change` is one.
    pub changes: &'a [Change],
    pub change: &'a Change,
    pub path: &'a str,
    /// The name as it is written.
    pub word: &'a str,
    pub evidence: Vec<String>,
}

/// A column and the field that stands for it are separate names, and a change may retire only one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    Stored,
    Code,
}

impl Judge<'_> {
    pub fn refers(&mut self, site: &Site) -> Refers {
        let change = self.change;
        match (site, change.contract.kind) {
            (Site::Inert(why), _) => self.conclude(Refers::No, *why),
            (Site::Module(_), _) => self.conclude(Refers::No, "it is part of an import path"),
            _ if is_history(self.path, change) => self.conclude(Refers::No, "this migration runs before the change"),
            (Site::Imported(module), _) => self.imported(module),
            (Site::Member(member), _) => self.member(member),
            (Site::Text(text), _) => self.text(text),
        }
    }

    pub fn conclude(&mut self, refers: Refers, why: impl Into<String>) -> Refers {
        self.evidence.push(why.into());
        refers
    }

    pub fn is_changed(&self, entity: &Entity) -> bool {
        self.resolver.nouns.table(&self.change.owner.name).is_some_and(|changed| std::ptr::eq(changed, entity))
    }

    /// Limits a finding to what the spelling allows: the owner may be right and the name still valid.
    pub fn spelled(&mut self, refers: Refers, layer: Layer) -> Refers {
        let (subject, word) = (self.change.subject(), self.word);
        let to = if let ChangeKind::Renamed { to } = &self.change.kind { Some(to) } else { None };
        let is_alias = |aliases: &[String]| aliases.iter().any(|alias| self.is_spelling_of(alias));
        let keeps_stored = to.is_some_and(|to| to.name == subject.name || to.name == word);
        let (most, why) = match layer {
            _ if refers == Refers::No => return refers,
            Layer::Stored if !subject.name.rsplit('.').next().is_some_and(|name| name.eq_ignore_ascii_case(word)) => {
                (Refers::Perhaps, format!("but the database spells it {}", subject.name))
            }
            Layer::Code if to.is_some_and(|to| is_alias(&to.aliases)) => {
                (Refers::No, "but the model keeps this name".to_owned())
            }
            Layer::Code if is_alias(&subject.aliases) => return refers,
            _ if keeps_stored => (Refers::No, "but the database keeps this name".to_owned()),
            Layer::Code if to.is_some_and(|to| fold(&to.name) == fold(word)) => {
                (Refers::Perhaps, "but code may spell the new name this way too".to_owned())
            }
            Layer::Code if !subject.aliases.is_empty() && subject.name != word => {
                (Refers::No, "but the model spells it differently".to_owned())
            }
            Layer::Code if is_capitalised(word) && !is_capitalised(&subject.name) => {
                (Refers::Perhaps, format!("but the column is spelled {}", subject.name))
            }
            _ => return refers,
        };
        let most = if keeps_stored && layer == Layer::Stored { Refers::No } else { most };
        if most < refers { self.conclude(most, why) } else { refers }
    }

    /// A client's property starts in lower case where its model does not.
    fn is_spelling_of(&self, alias: &str) -> bool {
        alias == self.word || self.change.member.is_none() && alias.eq_ignore_ascii_case(self.word)
    }
}

fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
