//! Verdicts on the name of a whole model, type or function, and on methods.

use datum_core::Contract;

use super::{Judge, Layer};
use crate::names::{fold, unqualified};
use crate::text::{identifiers, listed};
use crate::uses::frameworks::{COLUMN_MODULES, GENERATED_MODULES, MODEL_HOMES};
use crate::uses::nouns::{Certainty, Origin};
use crate::uses::resolve::Owner;
use crate::uses::site::{Link, Member, Symbol};
use crate::uses::spot::Refers;

impl Judge<'_> {
    /// Whether the hit is spelled as code would name the contract itself.
    pub fn may_be_symbol(&self) -> bool {
        let (owner, word) = (&self.change.owner, self.spot.word());
        let is_own_name = self.resolver.is_api() || self.spot.path.ends_with(".rs");
        self.change.member.is_none()
            && (owner.aliases.iter().any(|alias| alias == word) || is_own_name && unqualified(&owner.name) == word)
    }

    /// A call is a use only of an exported type's method, or of a service's procedure.
    pub(super) fn method(&mut self, call: &Member) -> Refers {
        let (change, owner) = (self.change, fold(unqualified(&self.change.owner.name)));
        let contract = self.spot.surface.contracts.get(&change.contract).filter(|_| change.member.is_some());
        let is_root =
            self.is_from(Origin::GraphQl) && change.member.is_some() && listed("query mutation subscription", &owner);
        let is_service = contract.is_some_and(|it| it.value.as_deref() == Some("service"));
        // A checkout that has the change no longer says what the member was.
        let was_method = |it: &Contract| {
            it.member(&change.subject().name)
                .is_none_or(|it| it.value.as_ref().is_some_and(|value| value.starts_with('(')))
        };
        let is_stub = |link: &Link| match link {
            Link::Name(name) | Link::Type(name) | Link::Field(name) | Link::Call { method: name, .. } => {
                fold(name).contains(&owner)
            }
            Link::Shape(shape) => fold(&shape.name).contains(&owner),
            _ => false,
        };
        let is_resolver =
            |link: &Link| matches!(link, Link::Shape(shape) if fold(&shape.name) == format!("{owner}resolver"));
        match &self.resolution.owner {
            _ if is_root && call.trails.iter().flatten().any(is_resolver) => {
                self.conclude(Refers::Yes, "it is called on that field's resolver")
            }
            _ if is_service && call.trails.iter().flatten().any(is_stub) => {
                self.conclude(Refers::Yes, format!("it is called on a client of {}", change.owner.name))
            }
            Owner::Unknown if is_service => self.conclude(Refers::Perhaps, "nothing here says what it is called on"),
            Owner::Rows(rows)
                if self.is_from(Origin::Code) && contract.is_some_and(was_method) && !change.stays_as_property =>
            {
                let is_certain = rows.certainty == Certainty::Declared
                    && change.subject().spellings().any(|name| name == self.spot.word());
                self.among(&rows.sources).min(if is_certain { Refers::Yes } else { Refers::Perhaps })
            }
            _ => self.conclude(Refers::No, "and the change is to no method"),
        }
    }

    pub fn symbol(&mut self, symbol: &Symbol) -> Refers {
        let word = self.spot.word();
        let source = symbol.homes.iter().find(|home| self.change.sources.contains(home));
        let module = symbol.module.as_deref().unwrap_or_default();
        let says = |list| {
            identifiers(module).chain(symbol.homes.iter().flat_map(|it| identifiers(it))).any(|part| listed(list, part))
        };
        let is_declared_elsewhere = symbol.is_found && !symbol.is_generated;
        let refers = match source {
            Some(home) => self.conclude(Refers::Yes, format!("`{word}` comes from {home}")),
            None if is_declared_elsewhere => {
                return self.conclude(Refers::No, format!("`{word}` is declared in {}", symbol.homes.concat()));
            }
            None if self.is_from(Origin::Code) => {
                let refers =
                    if symbol.homes.is_empty() && symbol.module.is_none() { Refers::Perhaps } else { Refers::No };
                return self.conclude(refers, format!("nothing leads from `{word}` to the file that has changed"));
            }
            None if self.resolver.is_api() && (symbol.is_generated || says(GENERATED_MODULES)) => {
                self.conclude(Refers::Yes, format!("`{word}` comes from generated code"))
            }
            None if self.is_from(Origin::Database) && (says("prisma") || says(MODEL_HOMES) || says(COLUMN_MODULES)) => {
                self.conclude(Refers::Yes, format!("the model `{word}` comes from `{module}`"))
            }
            None => return self.conclude(Refers::No, "it is a name from somewhere else"),
        };
        if self.change.stays_as_property {
            self.conclude(Refers::Perhaps, "but code still has something of this name")
        } else if self.resolver.is_api() {
            refers
        } else {
            self.spelled(refers, Layer::Code)
        }
    }
}
