//! Where nothing declares the owner: small signs, of which several must agree before a write is denied.

use super::Judge;
use crate::names::{fold, is_distinctive, is_everyday, other_numbers, unqualified, words};
use crate::text::{file_name, folder, identifiers, line_end, listed};
use crate::uses::frameworks::QUERY_METHODS;
use crate::uses::nouns::{Entity, Origin};
use crate::uses::site::{Link, Trail};
use crate::uses::spot::Refers;

/// Members that nearly everything has.
const COMMON_MEMBERS: &str = "id pk name type createdat updatedat created updated";
/// Among fewer tables or types, an everyday word is on just one by chance.
const FEWEST_NOUNS: usize = 8;
const LONGEST_VALUE: usize = 200;
/// Most shorter words are in common use.
const SHORTEST_RARE_WORD: usize = 7;
/// Words that a type's name adds to its noun.
const TYPE_WORDS: &str = "out in create update request response dto input data detail details summary";

/// How many points make a note, and how many a denial.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub note: i32,
    pub denial: i32,
}

pub(super) const NEVER: i32 = i32::MAX;

impl Judge<'_> {
    /// `given` is what the trail itself is worth. `siblings` are the names used alongside.
    pub(super) fn by_clues(&mut self, given: i32, siblings: &[String], bar: Bar) -> Refers {
        let Some(entity) = self.resolver.nouns.table(&self.change.owner.name) else { return Refers::No };
        let receiver = if given == 0 { self.receiver_clue(entity) } else { None };
        let clues = [
            self.name_clue(),
            self.spelling_clue(),
            receiver,
            self.topic_clue(entity),
            self.sibling_clue(entity, siblings),
        ];
        let clues: Vec<_> = clues.into_iter().flatten().collect();
        let points = given + clues.iter().map(|(points, _)| points).sum::<i32>() - i32::from(self.is_accessor);
        self.is_inferred = given == 0;
        self.evidence.extend(clues.into_iter().map(|(_, why)| why));
        match points {
            _ if points >= bar.denial
                && !self.is_copied()
                && (given == 1 && !self.resolver.is_api() || !self.has_rival()) =>
            {
                Refers::Yes
            }
            _ if points >= bar.note => self.conclude(Refers::Perhaps, "nothing here says for certain what owns it"),
            _ => self.conclude(Refers::No, "too little ties it to the contract"),
        }
    }

    /// In `email: row.email` the key may only follow an alias that a query in this file gives.
    fn is_copied(&self) -> bool {
        let rest = &self.spot.text[self.spot.range.end..];
        let rest = &rest[..line_end(rest, 0).min(rest.floor_char_boundary(LONGEST_VALUE))];
        let value = rest
            .trim_start_matches(['"', '\''])
            .strip_prefix(':')
            .and_then(|value| value.split([',', '}', ')']).next());
        let (word, words) = (self.spot.word(), identifiers(self.spot.text));
        let is_alias =
            || words.clone().zip(words.clone().skip(1)).any(|(keyword, name)| name == word && listed("as", keyword));
        value.is_some_and(|value| value.trim_end().ends_with(&format!(".{word}"))) && is_alias()
    }

    /// Whether the name stays on a table or a type of another layer, which this file may be about.
    pub(super) fn has_rival(&self) -> bool {
        let is_front_end =
            self.spot.file.is_some_and(|file| file.language.name == "typescript") && !self.spot.path.ends_with(".html");
        let own = self.entity().map(|entity| unqualified(&entity.table));
        let rival = own.and_then(|own| self.resolver.rivals.noun(own)).filter(|rival| rival.origin != Origin::Code);
        let is_nearer = match self.resolver.is_api() {
            true => {
                !is_front_end
                    || rival.is_some_and(|table| table.has_model && table.source.ends_with(".ts"))
                        && !self.spot.path.ends_with('x')
            }
            false => is_front_end || rival.is_some_and(|shape| shape.origin == Origin::Protobuf),
        };
        is_nearer && rival.is_some_and(|rival| rival.keeps(self.word))
    }

    /// Whether the name is given to something that takes columns, whichever table those are of.
    pub(super) fn is_in_query(&self, trails: &[Trail]) -> bool {
        let takes_columns = |link: &Link| match link {
            Link::Key(key) => listed("where select", key),
            Link::Argument { method, .. } => listed(QUERY_METHODS, method) && method != "update",
            Link::Hop(_) => true,
            _ => false,
        };
        let is_variable =
            |link: &Link| matches!(link, Link::Key(key) if key == "variables") && self.is_from(Origin::GraphQl);
        trails
            .iter()
            .filter_map(|trail| trail.last())
            .any(|link| is_variable(link) || takes_columns(link) && !self.resolver.is_api())
    }

    /// Whether the name alone points at the changed contract.
    pub(super) fn is_telling(&self) -> bool {
        self.name_clue().is_some_and(|(points, _)| points >= 3)
    }

    /// The other tables or types that still have a member of this name.
    fn keepers(&self) -> impl Iterator<Item = &Entity> {
        self.resolver.nouns.owners(self.word).filter(|owner| owner.keeps(self.word) && !self.is_changed(owner))
    }

    fn name_clue(&self) -> Option<(i32, String)> {
        let is_kept = self.keepers().any(|owner| owner.origin != Origin::Code);
        let is_noun = self.resolver.nouns.noun(self.word).is_some();
        match () {
            () if is_kept
                || self.word.starts_with(char::is_uppercase)
                    && !self.change.subject().spellings().any(|it| it == self.word) =>
            {
                None
            }
            () if self.resolver.nouns.count() < FEWEST_NOUNS
                && words(self.word).len() == 1
                && is_everyday(self.word) =>
            {
                None
            }
            () if is_noun
                || words(self.word).len() == 1 && (is_everyday(self.word) || self.word.len() < SHORTEST_RARE_WORD) =>
            {
                Some((1, "no other contract has a member of this name".to_owned()))
            }
            () if is_distinctive(self.word) || self.word.ends_with(|last: char| last.is_ascii_digit()) => {
                Some((3, "the name is distinctive, and no other contract has it".to_owned()))
            }
            () => Some((2, "the name is uncommon, and no other contract has it".to_owned())),
        }
    }

    fn spelling_clue(&self) -> Option<(i32, String)> {
        let (subject, word, language) = (self.change.subject(), self.spot.word(), self.spot.file?.language.name);
        let is_mapped = subject.aliases.iter().any(|alias| alias != word);
        let is_unmapped = self.is_from(Origin::Database) && subject.aliases.is_empty() && language == "typescript";
        if word == subject.name {
            let is_stored = word.contains('_') && is_mapped && listed("typescript go java c#", language);
            return is_stored.then(|| (1, "it is spelled as the column is, and not as code would".to_owned()));
        }
        // Where a file keeps to the database's case convention, a name in another is its own.
        let has_stored = || {
            self.entity().is_some_and(|entity| identifiers(self.spot.text).any(|it| it.contains('_') && entity.has(it)))
        };
        (is_unmapped && has_stored()).then(|| (-2, "this file spells the table's columns another way".to_owned()))
    }

    /// `item` for a `ListItem`, or `label` for a `LabelOut`.
    fn receiver_clue(&self, entity: &Entity) -> Option<(i32, String)> {
        let receiver = self.resolution.receiver.as_ref()?;
        let last = words(receiver).pop().filter(|last| last.len() > 2)?;
        let is_named = |owner: &Entity| {
            let mut noun = words(unqualified(&owner.table));
            noun.retain(|word| !listed(TYPE_WORDS, word));
            let noun = noun.concat();
            other_numbers(&last).iter().chain([&last]).any(|form| noun.ends_with(form))
        };
        let has_namesake = self.keepers().any(is_named);
        let points = if has_namesake
            || self.resolver.nouns.noun(receiver).is_some_and(|named| named.origin == Origin::Database)
            || listed("item items entry entries", &last) && words(receiver).len() == 1
        {
            1
        } else {
            2
        };
        is_named(entity).then(|| (points, format!("`{receiver}` is part of the name {}", entity.table)))
    }

    fn topic_clue(&self, entity: &Entity) -> Option<(i32, String)> {
        let path = self.spot.path;
        let topic = [words(file_name(folder(path))), words(file_name(path))].concat();
        let mut runs = (1..=3).flat_map(|length| topic.windows(length).map(<[String]>::concat));
        let is_about = runs.any(|run| self.resolver.nouns.noun(&run).is_some_and(|noun| std::ptr::eq(noun, entity)));
        is_about.then(|| (1, format!("the file is named for {}", entity.table)))
    }

    fn sibling_clue(&self, entity: &Entity, siblings: &[String]) -> Option<(i32, String)> {
        let telling: Vec<_> = siblings.iter().filter(|name| !listed(COMMON_MEMBERS, &fold(name))).cloned().collect();
        let (fits, all) = (entity.fits(&telling), telling.len());
        let mut rivals = self.keepers().filter(|owner| owner.origin != Origin::Code);
        let is_best = !rivals.any(|rival| rival.fits(&telling) >= fits);
        let points = match fits {
            _ if all >= 2 && fits * 4 < all => {
                return Some((-1, "the names used with it are not its members".to_owned()));
            }
            0 if entity.fits(siblings) * 2 > siblings.len() => 1,
            0 => return None,
            _ if !is_best => return None,
            3.. if fits * 3 >= all * 2 => 3,
            2.. if fits * 2 >= all => 2,
            _ => 1,
        };
        Some((points, format!("the names used with it are members of {}", entity.table)))
    }
}
