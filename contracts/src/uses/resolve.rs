//! Follows a trail to the table that owns the value at its end. Knows no language.

use datum_core::{ContractId, ContractKind, Surface};

use super::frameworks::{
    CALLABLE_CLIENTS, CLIENT_GETTERS, CLIENT_PARTS, CLIENT_SERVICES, CLIENT_TYPES, CLIENTS, COLUMN_LISTS,
    COLUMN_OPTIONS, DATA_PACKAGES, Method, NESTED_CALLS, NEUTRAL_PACKAGES, NOT_ROWS, OUTSIDE, OWN_MODULE_WORDS, Opens,
    PARSERS, ROUTE_HOOKS, ROW_HOLDERS, TELLING_OPTIONS, WIRE_TYPES, WORKSPACE_RANGES, WRAPPING_CLIENTS, is_built_in,
    package_of,
};
use super::nouns::{Certainty, Entity, Nouns};
use super::site::{Link, Operand, Trail};
use crate::names::{qualified, words};
use crate::sql::Source;
use crate::text::{identifiers, listed};

#[derive(Debug, Clone)]
pub(super) enum Owner {
    Unknown,
    /// A connection, whose properties are tables.
    Client,
    /// Something of this repository that is no row.
    Other,
    /// Something of another system, as is all that is reached through it.
    Outside,
    Rows(Rows),
}

#[derive(Debug, Clone)]
pub(super) struct Rows {
    pub sources: Vec<Source>,
    pub certainty: Certainty,
    pub stance: Stance,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stance {
    /// A row, a list of rows or a query.
    Value,
    /// A property of something unknown: in `api.users.create()`, perhaps no table at all.
    Property,
    /// A call's argument, whose keys are columns or options.
    Options,
    /// A literal whose keys are columns.
    Columns,
    /// A string, or a list of strings, that names columns.
    ColumnList,
}

/// How far the name of a variable or property is believed at one point of a trail.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Trusted,
    /// The value came out of code that is not in sight, as the `user` of `useAuth()` does.
    Hint,
    /// The value has a package's own type of that name, such as Firebase's `User`.
    Ignored,
}

impl Naming {
    fn limit(self, link: &Link, owner: Owner) -> Owner {
        match (self, link, owner) {
            (Self::Ignored, Link::Name(_), Owner::Rows(_)) => Owner::Outside,
            (Self::Hint, Link::Name(_) | Link::Field(_), Owner::Rows(rows)) if rows.certainty == Certainty::Named => {
                rows.at_most(Certainty::Hinted)
            }
            (_, _, owner) => owner,
        }
    }
}

pub(super) struct Resolution {
    pub owner: Owner,
    pub steps: Vec<String>,
    /// The name under which the value was last seen.
    pub receiver: Option<String>,
    /// The value may be a result around the rows, as what `useQuery<User>()` returns is.
    pub may_be_wrapped: bool,
}

pub(super) struct Resolver<'a> {
    pub nouns: &'a Nouns,
    pub surface: &'a Surface,
}

impl Rows {
    fn of(table: &str, certainty: Certainty, stance: Stance) -> Owner {
        Owner::Rows(Self { sources: vec![Source::table(table)], certainty, stance })
    }

    fn at_most(self, most: Certainty) -> Owner {
        Owner::Rows(Self { certainty: self.certainty.min(most), ..self })
    }

    fn with(self, stance: Stance) -> Owner {
        Owner::Rows(Self { stance, ..self })
    }

    fn confirmed(self) -> Self {
        let is_guess = self.stance == Stance::Property || self.certainty == Certainty::Hinted;
        Self { certainty: if is_guess { self.certainty.max(Certainty::Named) } else { self.certainty }, ..self }
    }
}

impl Owner {
    pub fn certainty(&self) -> Option<Certainty> {
        if let Self::Rows(rows) = self { Some(rows.certainty) } else { None }
    }

    fn describe(&self) -> String {
        match self {
            Self::Unknown => "is of unknown origin".to_owned(),
            Self::Client => "is a database client".to_owned(),
            Self::Other => "is no row of a table".to_owned(),
            Self::Outside => "belongs to another system or layer".to_owned(),
            Self::Rows(Rows { sources, certainty, .. }) => {
                let tables: Vec<_> = sources.iter().map(|source| source.table.as_deref().unwrap_or("?")).collect();
                let link = match certainty {
                    Certainty::Declared => "refers to",
                    Certainty::Named => "is named like",
                    Certainty::Hinted => "may refer to",
                    Certainty::Doubted => "resembles, but may not be,",
                };
                format!("{link} {}", tables.join(", "))
            }
        }
    }
}

impl Resolver<'_> {
    /// The most certain of the ways to a value.
    pub fn follow(&self, trails: &[Trail]) -> Resolution {
        let resolutions = trails.iter().rev().map(|trail| self.resolve(trail));
        resolutions.max_by_key(|found| found.owner.certainty()).unwrap_or_else(|| self.resolve(&[]))
    }

    pub fn resolve(&self, trail: &[Link]) -> Resolution {
        let mut found = Resolution { owner: Owner::Unknown, steps: Vec::new(), receiver: None, may_be_wrapped: false };
        let (mut described, mut was_call) = (found.owner.describe(), false);
        let is_imported = matches!(trail.first(), Some(Link::Module(_)));
        let mut naming = Naming::Trusted;
        for link in trail {
            let (owner, receiver) = (found.owner, found.receiver.take());
            let (owner, subject) = match link {
                Link::Name(name) => (self.name(owner, name, was_call), format!("`{name}`")),
                Link::Type(name) => (self.typed(owner, name), format!("the type `{name}`")),
                Link::TypeArgument(name) => match self.nouns.of_type(name) {
                    Some(_) => (self.typed(Owner::Unknown, name), format!("the type `{name}`")),
                    None => (owner, String::new()),
                },
                Link::Module(module) => (self.module(module), format!("the module `{module}`")),
                Link::Handed => {
                    let is_outside = !is_imported || matches!(owner, Owner::Outside);
                    (if is_outside { Owner::Outside } else { Owner::Unknown }, "the callback's parameter".to_owned())
                }
                Link::Rows(sources) => {
                    let rows = Rows { sources: sources.clone(), certainty: Certainty::Declared, stance: Stance::Value };
                    (Owner::Rows(rows), "the query".to_owned())
                }
                Link::Field(name) => (self.field(owner, name, receiver.as_deref()), format!("`.{name}`")),
                Link::Call { method, first } => (self.call(owner, method, first.as_ref()), format!("`{method}()`")),
                Link::Argument { method, index, is_text } => {
                    (argument(owner, method, *index, *is_text), format!("the argument of `{method}()`"))
                }
                Link::Key(key) => (self.key(owner, key), format!("the value of `{key}`")),
                Link::KeyText => match owner {
                    Owner::Rows(rows) if rows.stance == Stance::Options => {
                        (rows.with(Stance::ColumnList), String::new())
                    }
                    _ => (Owner::Unknown, String::new()),
                },
                Link::Declares => match owner {
                    Owner::Rows(rows) => (rows.at_most(Certainty::Doubted), "the shape declared here".to_owned()),
                    _ => (Owner::Other, "the shape declared here".to_owned()),
                },
                Link::Spread => match owner {
                    Owner::Rows(rows) => (rows.at_most(Certainty::Hinted), "the copy".to_owned()),
                    _ => (Owner::Unknown, "the copy".to_owned()),
                },
            };
            let owner = naming.limit(link, owner);
            naming = self.naming_after(naming, link, &owner, is_imported);
            let description = owner.describe();
            if description != described {
                if matches!(owner, Owner::Unknown) {
                    found.steps.clear();
                } else {
                    found.steps.push(format!("{subject} {description}"));
                }
            }
            (described, was_call, found.owner) = (description, matches!(link, Link::Call { .. }), owner);
            found.may_be_wrapped = self.wraps(link).unwrap_or(found.may_be_wrapped);
            if let Link::Name(name) | Link::Field(name) = link {
                found.receiver = Some(name.clone());
            }
        }
        found
    }

    fn naming_after(&self, naming: Naming, link: &Link, owner: &Owner, is_imported: bool) -> Naming {
        let is_settled = matches!(owner, Owner::Client) || owner.certainty() >= Some(Certainty::Named);
        match link {
            _ if is_settled => Naming::Trusted,
            Link::Type(name)
                if is_imported && matches!(owner, Owner::Outside) && self.nouns.of_type(name).is_some() =>
            {
                Naming::Ignored
            }
            Link::Call { method, .. } if is_hook(method) || is_imported && Method::named(method).is_none() => {
                Naming::Hint
            }
            Link::Name(_) => naming,
            _ if naming == Naming::Ignored => Naming::Trusted,
            _ => naming,
        }
    }

    /// Whether this link may put a result around the rows. `None` if it leaves that as it was.
    fn wraps(&self, link: &Link) -> Option<bool> {
        match link {
            Link::Name(name) | Link::Field(name) if listed(WRAPPING_CLIENTS, name) => Some(true),
            Link::Name(name) => self.nouns.of_variable(name).map(|_| false),
            Link::TypeArgument(_) => Some(true),
            Link::Call { method, first } => {
                let is_query = Method::named(method).is_some() || first.is_some() && listed(CALLABLE_CLIENTS, method);
                (!is_query).then_some(true)
            }
            _ => Some(false),
        }
    }

    /// The first of the rows' tables, which a relation or option is taken to start from.
    fn entity(&self, rows: &Rows) -> Option<&Entity> {
        self.nouns.table(rows.sources.first()?.table.as_ref()?)
    }

    /// A name counts only where nothing better is known.
    fn name(&self, owner: Owner, name: &str, was_call: bool) -> Owner {
        match (owner, self.nouns.of_variable(name)) {
            (Owner::Rows(rows), _) if rows.certainty != Certainty::Hinted || !was_call => Owner::Rows(rows),
            (Owner::Client, _) if listed(CLIENT_PARTS, name) => Owner::Client,
            (_, None) if listed(CLIENTS, name) => Owner::Client,
            (Owner::Other | Owner::Outside, Some((entity, Certainty::Named))) => {
                Rows::of(&entity.table, Certainty::Doubted, Stance::Value)
            }
            (owner @ (Owner::Other | Owner::Outside), Some(_)) => owner,
            (_, Some((entity, Certainty::Hinted))) if words(name).iter().any(|word| listed(OUTSIDE, word)) => {
                Rows::of(&entity.table, Certainty::Doubted, Stance::Value)
            }
            (_, Some((entity, certainty))) => Rows::of(&entity.table, certainty, Stance::Value),
            (Owner::Unknown | Owner::Other, None) if listed(OUTSIDE, name) => Owner::Outside,
            (Owner::Unknown, None) if listed(NOT_ROWS, name) || is_constant(name) => Owner::Other,
            (owner, None) => owner,
        }
    }

    fn typed(&self, owner: Owner, name: &str) -> Owner {
        match (owner, self.nouns.of_type(name)) {
            (Owner::Outside, _) => Owner::Outside,
            _ if listed(CLIENTS, name) || listed(CLIENT_TYPES, name) => Owner::Client,
            (_, Some((entity, certainty))) => Rows::of(&entity.table, certainty, Stance::Value),
            (Owner::Client, None) => Owner::Client,
            (_, None) if words(name).last().is_some_and(|last| listed(WIRE_TYPES, last)) => Owner::Outside,
            (_, None) => Owner::Other,
        }
    }

    fn module(&self, module: &str) -> Owner {
        let package = package_of(module);
        let is_relative = module.starts_with(['.', '/', '~', '#', '$']) || module.starts_with("@/");
        let has_own_word = || identifiers(module).any(|word| listed(OWN_MODULE_WORDS, word));
        let declared = self.surface.contracts.get(&ContractId::new(ContractKind::Dep, package));
        let is_workspace = |range: &String| listed(WORKSPACE_RANGES, range.split(':').next().unwrap_or(""));
        let is_own = match declared {
            Some(declared) => declared.members.iter().filter_map(|member| member.value.as_ref()).any(is_workspace),
            None => is_relative || has_own_word(),
        };
        if listed(DATA_PACKAGES, package) {
            Owner::Client
        } else if is_own || listed(NEUTRAL_PACKAGES, package) {
            Owner::Unknown
        } else {
            Owner::Outside
        }
    }

    fn field(&self, owner: Owner, name: &str, receiver: Option<&str>) -> Owner {
        let is_built_in = receiver.is_some_and(|receiver| is_built_in(receiver, name));
        match owner {
            Owner::Rows(rows) if !is_built_in || rows.certainty == Certainty::Declared => {
                let entity = self.entity(&rows);
                if let Some(table) = entity.and_then(|entity| entity.relation(name)) {
                    Rows::of(table, rows.certainty.max(self.named_alike(table, name, &rows)), Stance::Value)
                } else if entity.is_some_and(|entity| entity.has(name)) {
                    Owner::Other
                } else if listed(ROW_HOLDERS, name) || listed(COLUMN_OPTIONS, name) {
                    Owner::Rows(rows)
                } else if let Some((related, certainty)) = entity.and_then(|entity| self.nouns.neighbour(entity, name))
                    && rows.certainty >= Certainty::Named
                {
                    Rows::of(&related.table, certainty, Stance::Value)
                } else {
                    self.name(
                        if rows.certainty == Certainty::Doubted { Owner::Other } else { Owner::Unknown },
                        name,
                        false,
                    )
                }
            }
            Owner::Client if listed(CLIENT_SERVICES, name) && self.nouns.noun(name).is_none() => Owner::Outside,
            Owner::Client => match self.nouns.noun(name) {
                Some(entity) => Rows::of(&entity.table, Certainty::Declared, Stance::Value),
                None if listed(CLIENT_PARTS, name) || listed(CLIENTS, name) => Owner::Client,
                // A model that this checkout does not declare is still not the changed one.
                None => match self.name(Owner::Unknown, name, false) {
                    Owner::Unknown if !listed(ROW_HOLDERS, name) => Rows::of(name, Certainty::Hinted, Stance::Value),
                    owner => owner,
                },
            },
            Owner::Outside => self.name(Owner::Outside, name, false),
            _ if is_built_in && self.nouns.noun(name).is_some() => self.name(Owner::Outside, name, false),
            _ => match self.name(Owner::Unknown, name, false) {
                Owner::Rows(rows) if self.nouns.noun(name).is_some() && name.starts_with(char::is_lowercase) => {
                    rows.with(Stance::Property)
                }
                owner => owner,
            },
        }
    }

    /// `x.user` is named like a user however weak the guess about `x` is, unless `x` is in doubt.
    fn named_alike(&self, table: &str, name: &str, from: &Rows) -> Certainty {
        let is_alike = self.nouns.noun(name).is_some_and(|entity| entity.table == table);
        if is_alike && from.certainty == Certainty::Hinted { Certainty::Named } else { Certainty::Doubted }
    }

    fn call(&self, owner: Owner, name: &str, first: Option<&Operand>) -> Owner {
        let method = Method::named(name);
        if let Some(opened) = first.and_then(|first| self.open(&owner, name, first)) {
            return opened;
        }
        match (owner, method) {
            _ if listed(ROUTE_HOOKS, name) => Owner::Unknown,
            _ if listed(PARSERS, name) => Owner::Outside,
            (Owner::Outside, _) => Owner::Outside,
            (Owner::Rows(rows), Some(method)) if method.is_telling => rows.confirmed().with(Stance::Value),
            (Owner::Rows(rows), Some(_)) if rows.stance == Stance::Property => {
                Owner::Rows(Rows { certainty: rows.certainty.min(Certainty::Hinted), ..rows })
            }
            (Owner::Rows(rows), Some(_)) => rows.with(Stance::Value),
            (Owner::Rows(rows), None) if rows.certainty == Certainty::Doubted => Owner::Outside,
            (Owner::Client, Some(_)) => Owner::Client,
            (owner, _) => {
                let related = if let Owner::Rows(rows) = &owner { self.entity(rows) } else { None };
                match (related.and_then(|entity| entity.relation(name)), self.nouns.of_function(name)) {
                    (Some(table), _) => Rows::of(table, Certainty::Named, Stance::Value),
                    (_, Some((entity, certainty))) => Rows::of(&entity.table, certainty, Stance::Value),
                    _ if listed(OUTSIDE, name) => Owner::Outside,
                    _ if matches!(owner, Owner::Client) || listed(CLIENT_GETTERS, name) => Owner::Client,
                    _ => Owner::Unknown,
                }
            }
        }
    }

    /// Whether a string given first to this method names a table.
    pub fn takes_table(&self, receiver: &Owner, method: &str) -> bool {
        let is_foreign = matches!(receiver, Owner::Other | Owner::Outside);
        match Method::named(method).map(|method| method.opens) {
            Some(Opens::Table) => !is_foreign,
            Some(Opens::Join) => matches!(receiver, Owner::Client | Owner::Rows(_)),
            Some(Opens::TableOfClient) => matches!(receiver, Owner::Client),
            _ => listed(CALLABLE_CLIENTS, method),
        }
    }

    /// The query that a call starts or extends by naming a table.
    fn open(&self, owner: &Owner, method: &str, first: &Operand) -> Option<Owner> {
        let opens = Method::named(method).map(|method| method.opens);
        let mut sources = match (owner, opens) {
            (Owner::Rows(rows), Some(Opens::Join | Opens::Alias)) => rows.sources.clone(),
            _ => Vec::new(),
        };
        let certainty = owner.certainty().filter(|_| !sources.is_empty()).unwrap_or(Certainty::Declared);
        match first {
            Operand::Text(alias) if opens == Some(Opens::Alias) => sources.first_mut()?.alias = Some(alias.clone()),
            Operand::Identifier(name) if opens == Some(Opens::Alias) => {
                sources = vec![Source::table(&self.nouns.noun(name)?.table)];
            }
            _ if !self.takes_table(owner, method) => return None,
            Operand::Text(text) => sources.push(self.source(text)?),
            Operand::Identifier(name) => match self.nouns.of_variable(name) {
                Some((entity, Certainty::Named)) => sources.push(Source::table(&entity.table)),
                _ if opens == Some(Opens::TableOfClient) => return None,
                _ => sources.push(Source::unknown()),
            },
        }
        Some(Owner::Rows(Rows { sources, certainty, stance: Stance::Value }))
    }

    /// From `users`, `public.users` or `users as u`.
    fn source(&self, text: &str) -> Option<Source> {
        let mut words = text.split_whitespace();
        let name = words.next()?;
        let name = name.rsplit_once('.').map_or(name.to_owned(), |(schema, name)| qualified(Some(schema), name));
        let known =
            self.nouns.table(&name).or_else(|| self.nouns.noun(&name).filter(|_| name.contains(char::is_uppercase)));
        let alias = words.next_back().map(str::to_owned);
        Some(Source { alias, ..Source::table(known.map_or(&name, |entity| &entity.table)) })
    }

    fn key(&self, owner: Owner, key: &str) -> Owner {
        let hint = |most| match self.name(Owner::Unknown, key, false) {
            Owner::Rows(rows) => rows.at_most(most),
            Owner::Client => Owner::Unknown,
            owner => owner,
        };
        let Owner::Rows(rows) = owner else {
            return if matches!(owner, Owner::Outside) { owner } else { hint(Certainty::Hinted) };
        };
        let entity = self.entity(&rows);
        let is_member = entity.is_some_and(|entity| entity.has(key)) && rows.stance == Stance::Columns;
        let is_option = listed(COLUMN_OPTIONS, key) || listed(COLUMN_LISTS, key);
        if let Some(table) = entity.and_then(|entity| entity.relation(key)) {
            Rows::of(table, rows.certainty, if rows.stance == Stance::Value { Stance::Value } else { Stance::Options })
        } else if is_option && !is_member {
            let is_confirmed = rows.stance == Stance::Property && listed(TELLING_OPTIONS, key);
            let rows = if is_confirmed { rows.confirmed() } else { rows };
            let stance = if listed(NESTED_CALLS, key) { Stance::Options } else { Stance::Columns };
            rows.with(if listed(COLUMN_LISTS, key) { Stance::ColumnList } else { stance })
        } else if entity.is_some_and(|entity| entity.has(key)) {
            Owner::Other
        } else if key.contains('_') && key.split('_').all(|part| entity.is_some_and(|entity| entity.has(part))) {
            rows.with(Stance::Columns)
        } else if let Some((related, certainty)) = entity.and_then(|entity| self.nouns.neighbour(entity, key))
            && rows.stance != Stance::Value
        {
            Rows::of(&related.table, rows.certainty.min(certainty), Stance::Options)
        } else {
            hint(Certainty::Hinted)
        }
    }
}

fn is_hook(function: &str) -> bool {
    function.strip_prefix("use").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

fn is_constant(name: &str) -> bool {
    name.contains('_') && !name.contains(char::is_lowercase)
}

fn argument(owner: Owner, method: &str, index: usize, is_text: bool) -> Owner {
    let Owner::Rows(rows) = owner else { return owner };
    match Method::named(method) {
        Some(method) if is_text && method.strings.include(index) => rows.with(Stance::ColumnList),
        Some(method) if !is_text && method.keys.include(index) && rows.stance == Stance::Property => Owner::Rows(rows),
        Some(method) if !is_text && method.keys.include(index) => rows.with(Stance::Options),
        Some(_) => Owner::Other,
        None => rows.at_most(Certainty::Hinted),
    }
}
