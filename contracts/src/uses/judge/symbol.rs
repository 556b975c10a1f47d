//! Verdicts on the name of a whole model, type or function.

use super::{Judge, Layer};
use crate::names::unqualified;
use crate::text::{identifiers, listed};
use crate::uses::frameworks::{COLUMN_MODULES, GENERATED_MODULES, MODEL_HOMES};
use crate::uses::nouns::Origin;
use crate::uses::site::Symbol;
use crate::uses::spot::Refers;

impl Judge<'_> {
    /// Whether the hit is spelled as code would name the contract itself.
    pub fn may_be_symbol(&self) -> bool {
        let (owner, word) = (&self.change.owner, self.spot.word());
        let is_own_name = self.resolver.is_api() || self.spot.path.ends_with(".rs");
        self.change.member.is_none()
            && (owner.aliases.iter().any(|alias| alias == word) || is_own_name && unqualified(&owner.name) == word)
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
        if self.resolver.is_api() { refers } else { self.spelled(refers, Layer::Code) }
    }
}
