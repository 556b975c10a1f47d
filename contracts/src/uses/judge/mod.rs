//! The verdict on one site, for one change to a table or a type.

mod clues;
mod enums;
mod member;
mod symbol;
mod text;

use datum_core::{Change, ChangeKind};

use super::nouns::{Entity, Origin};
use super::resolve::{Resolution, Resolver};
use super::site::Site;
use super::spot::{Refers, Spot};
use crate::names::fold;
use crate::syntax::Language;

pub(super) struct Judge<'a> {
    pub resolver: &'a Resolver<'a>,
    /// Where the site's trails lead.
    pub resolution: &'a Resolution,
    pub spot: &'a Spot<'a>,
    pub change: &'a Change,
    /// The name as it is written, or as the contract spells it where the language has a spelling of its own.
    pub word: &'a str,
    /// It is written inside the name of a getter, a setter or a finder.
    pub is_accessor: bool,
    /// The verdict rests on clues, and on nothing that ties the site to this contract in particular.
    pub is_inferred: bool,
    pub evidence: &'a mut Vec<String>,
}

/// A column and the field that stands for it are separate names, and a change may retire only one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    Stored,
    Code,
}

impl Judge<'_> {
    pub fn refers(&mut self, site: &Site) -> Refers {
        if let Some(refers) = self.enum_value(site) {
            return refers;
        }
        match site {
            Site::Inert(why) => self.conclude(Refers::No, *why),
            Site::Member(member) => self.member(member),
            Site::Text(_) if self.is_accessor => self.conclude(Refers::No, "it is in a string"),
            Site::Text(text) => self.text(text),
        }
    }

    fn entity(&self) -> Option<&Entity> {
        self.resolver.nouns.table(&self.change.owner.name)
    }

    fn is_from(&self, origin: Origin) -> bool {
        self.entity().is_some_and(|entity| entity.origin == origin)
    }

    /// Whether the file is in the language of the model or type that declares the name.
    fn is_in_declaring_language(&self) -> bool {
        let own = self.spot.file.map(|file| file.language.name);
        let language = |source: &String| {
            Language::of(source).map(|it| it.name).or(source.ends_with(".prisma").then_some("typescript"))
        };
        let mut declaring = self.change.sources.iter().filter_map(language).peekable();
        declaring.peek().is_none() || declaring.any(|language| Some(language) == own)
    }

    pub fn conclude(&mut self, refers: Refers, why: impl Into<String>) -> Refers {
        self.evidence.push(why.into());
        refers
    }

    pub fn is_changed(&self, entity: &Entity) -> bool {
        self.entity().is_some_and(|changed| std::ptr::eq(changed, entity))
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
            _ if keeps_stored && !self.is_in_declaring_language() => {
                (Refers::No, "but the database keeps this name".to_owned())
            }
            Layer::Code if to.is_some_and(|to| is_alias(&to.aliases)) => {
                (Refers::No, "but the model keeps this name".to_owned())
            }
            Layer::Code if is_alias(&subject.aliases) => return refers,
            _ if keeps_stored => (Refers::No, "but the database keeps this name".to_owned()),
            Layer::Code if to.is_some_and(|to| fold(&to.name) == fold(word)) => {
                (Refers::Perhaps, "but code may spell the new name this way too".to_owned())
            }
            Layer::Code
                if (!subject.aliases.is_empty() || self.is_from(Origin::Code))
                    && subject.name != word
                    && self.is_in_declaring_language() =>
            {
                (Refers::No, "but the model spells it differently".to_owned())
            }
            Layer::Code if is_capitalised(word) && !is_capitalised(&subject.name) => {
                (Refers::Perhaps, format!("but the contract spells it {}", subject.name))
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
