//! Verdicts on properties and keys.

use datum_core::ChangeKind;

use super::frameworks::{
    COLUMN_OPTIONS, LIST_MEMBERS, Method, PLAIN_OPTIONS, RESULT_MEMBERS, ROUTE_HOOKS, is_built_in,
};
use super::judge::{Judge, Layer, Refers};
use super::nouns::Certainty;
use super::resolve::{Owner, Rows, Stance};
use super::site::{Access, Link, Member};
use crate::names::{fold, is_distinctive};
use crate::text::listed;

impl Judge<'_> {
    pub fn member(&mut self, member: &Member) -> Refers {
        let word = self.word;
        let found = self.resolution;
        self.evidence.push(match (member.access, &found.receiver) {
            (Access::Read, Some(receiver)) => format!("`{word}` is read from `{receiver}`"),
            (Access::Read, None) => format!("`{word}` is read from a value"),
            (Access::Key, _) => format!("`{word}` is a key of a literal"),
            (Access::Declaration, _) => format!("`{word}` is declared as a property"),
        });
        self.evidence.extend_from_slice(&found.steps);
        let is_built_in = member.access == Access::Read
            && found
                .receiver
                .as_ref()
                .is_some_and(|receiver| is_built_in(receiver, word) || listed(LIST_MEMBERS, word));
        let is_route = member.access == Access::Read && member.beside.iter().any(|next| listed(ROUTE_HOOKS, next));
        let refers = match &found.owner {
            _ if is_route => self.conclude(Refers::No, "it is part of a route"),
            owner if self.change.member.is_none() => self.model(owner, member),
            Owner::Other | Owner::Outside => Refers::No,
            owner if is_built_in && owner.certainty() < Some(Certainty::Declared) => {
                let is_ours = matches!(owner, Owner::Rows(rows) if self.among(&rows.sources) > Refers::No);
                let refers = if is_ours { Refers::Perhaps } else { Refers::No };
                self.conclude(refers, "objects of that name have such a property of their own")
            }
            Owner::Rows(rows) if found.may_be_wrapped && listed(RESULT_MEMBERS, word) => {
                let refers = self.among(&rows.sources).min(Refers::Perhaps);
                self.conclude(refers, "but a result that holds rows has such a property of its own")
            }
            // What a literal's variable is called does not send it to a table.
            Owner::Rows(_) if member.access == Access::Key && is_only_named(member) => self.of_unknown(member),
            Owner::Rows(rows) => self.of_rows(rows, member),
            Owner::Unknown | Owner::Client => self.of_unknown(member),
        };
        match self.spelled(refers, Layer::Code) {
            Refers::Yes if member.is_guess => {
                self.conclude(Refers::Perhaps, "but the code around it could not be read in full")
            }
            Refers::Perhaps if member.assigned_to.as_ref().is_some_and(|name| self.is_successor(name)) => {
                self.conclude(Refers::No, "but its value goes to the new name")
            }
            refers => refers,
        }
    }

    /// The name of a model that is renamed or dropped.
    fn model(&mut self, owner: &Owner, member: &Member) -> Refers {
        let method = member.beside.first().and_then(|name| Method::named(name));
        match owner {
            _ if member.access != Access::Read => self.conclude(Refers::No, "it does not name a model here"),
            Owner::Client => self.conclude(Refers::Yes, "a client's property is a table"),
            Owner::Outside => Refers::No,
            _ if method.is_some_and(|method| method.is_telling) => {
                self.conclude(Refers::Yes, "it is queried as a model")
            }
            _ => self.conclude(Refers::No, "it is not a property of a database client"),
        }
    }

    fn of_rows(&mut self, rows: &Rows, member: &Member) -> Refers {
        let is_option = listed(COLUMN_OPTIONS, self.word) || listed(PLAIN_OPTIONS, self.word);
        if member.access == Access::Key && is_option && matches!(rows.stance, Stance::Options | Stance::Property) {
            return self.conclude(Refers::No, "it is an option of the call");
        }
        let is_free_key = member.access != Access::Read && matches!(rows.stance, Stance::Value | Stance::Property);
        let namesake = self.resolver.nouns.namesake(&self.change.owner.name).filter(|other| other.has(self.word));
        let certainty = match rows.certainty {
            Certainty::Named if is_free_key || namesake.is_some() => Certainty::Hinted,
            certainty => certainty,
        };
        match (self.among(&rows.sources), certainty) {
            (Refers::No, Certainty::Declared) => self.conclude(Refers::No, "the change is to another table"),
            (Refers::No, _) if self.is_namesake_of(rows) => {
                self.conclude(Refers::Perhaps, "but the name also fits the changed table")
            }
            (Refers::No, _) if self.is_telling() && member.access == Access::Read => {
                self.conclude(Refers::Perhaps, "but only the changed table has such a name")
            }
            (Refers::No, _) => self.conclude(Refers::No, "the change is to another table"),
            (refers, Certainty::Declared | Certainty::Named) => refers,
            _ if self.is_adapter(member) => self.conclude(Refers::No, "its value comes from the new name"),
            (_, Certainty::Hinted) if self.is_telling() => {
                self.conclude(Refers::Yes, "and no other table has this name")
            }
            _ => Refers::Perhaps,
        }
    }

    fn of_unknown(&mut self, member: &Member) -> Refers {
        let is_filter =
            |trail: &Vec<Link>| matches!(trail.last(), Some(Link::Key(key)) if key == "where" || key == "select");
        match member.access {
            _ if self.is_adapter(member) => self.conclude(Refers::No, "its value comes from the new name"),
            Access::Declaration => self.conclude(Refers::No, "of a type that stands for no table"),
            _ if self.is_telling() => self.conclude(Refers::Yes, "the name is distinctive, and only one table has it"),
            Access::Read if !member.is_guess || is_distinctive(self.word) => {
                self.conclude(Refers::Perhaps, "nothing here says what that is")
            }
            Access::Key if self.has_kin(member) || member.trails.iter().any(is_filter) => {
                self.conclude(Refers::Perhaps, "the literal resembles a row or a query")
            }
            _ => self.conclude(Refers::No, "nothing ties it to a table"),
        }
    }

    fn is_namesake_of(&self, rows: &Rows) -> bool {
        let tables = rows.sources.iter().filter_map(|source| source.table.as_deref());
        tables.filter_map(|table| self.resolver.nouns.namesake(table)).any(|namesake| self.is_changed(namesake))
    }

    /// Whether the name alone points at the changed table.
    pub fn is_telling(&self) -> bool {
        self.change.subject().spellings().any(|spelling| spelling == self.word)
            && is_distinctive(self.word)
            && !self.resolver.nouns.is_shared(self.word)
    }

    /// `{ email: user.contactEmail }` keeps an outer shape stable on purpose.
    fn is_adapter(&self, member: &Member) -> bool {
        member.access == Access::Key && member.beside.iter().any(|name| self.is_successor(name))
    }

    fn is_successor(&self, name: &str) -> bool {
        let ChangeKind::Renamed { to } = &self.change.kind else { return false };
        name != self.word && to.spellings().any(|new| fold(new) == fold(name))
    }

    /// Whether most other keys of the literal are members of the changed table.
    fn has_kin(&self, member: &Member) -> bool {
        let Some(entity) = self.resolver.nouns.table(&self.change.owner.name) else { return false };
        member.siblings.iter().filter(|key| entity.has(key)).count() * 2 > member.siblings.len()
    }
}

fn is_only_named(member: &Member) -> bool {
    member.trails.iter().all(|trail| matches!(trail[..], [Link::Name(_)]))
}
