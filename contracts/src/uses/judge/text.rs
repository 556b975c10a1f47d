//! Verdicts on SQL, and on strings given to query builders.

use datum_core::ChangeKind;

use super::clues::{Bar, NEVER};
use super::{Judge, Layer};
use crate::names::unqualified;
use crate::sql::{ColumnRef, Likeness, Reference, Source};
use crate::text::listed;
use crate::uses::frameworks::{FORMS, Method, Opens};
use crate::uses::nouns::Certainty;
use crate::uses::resolve::{Owner, Rows, Stance};
use crate::uses::site::{Link, Text, Trail};
use crate::uses::spot::Refers;

impl Judge<'_> {
    pub fn text(&mut self, text: &Text) -> Refers {
        if self.resolver.is_api() && !text.is_alone {
            return self.conclude(Refers::No, "it is in SQL or in other text");
        }
        if text.likeness == Likeness::Statement {
            let refers = self.reference(&text.reference, &[]);
            return self.spelled(refers, Layer::Stored);
        }
        if self.change.member.is_none() && text.is_alone && !self.resolver.is_api() {
            return self.table_argument(&text.trails);
        }
        let found = self.resolution;
        match &found.owner {
            Owner::Rows(Rows { sources, certainty, stance: Stance::ColumnList }) => {
                self.evidence.extend_from_slice(&found.steps);
                let most = if *certainty >= Certainty::Named { Refers::Yes } else { Refers::Perhaps };
                let refers = match self.reference(&text.reference, sources) {
                    Refers::Yes if most < Refers::Yes => self.by_clues(2, &text.siblings, Bar { note: 0, denial: 3 }),
                    refers => refers.min(most),
                };
                // Builders differ in whether their strings name fields or columns.
                let is_field = self.change.subject().aliases.iter().any(|alias| alias == self.word);
                let is_exact = self.change.subject().name.eq_ignore_ascii_case(self.word);
                self.spelled(refers, if is_field || !is_exact { Layer::Code } else { Layer::Stored })
            }
            _ if text.likeness == Likeness::Fragment || !text.nearby.is_empty() && !text.is_prose => {
                let refers = match self.reference(&text.reference, &text.nearby) {
                    Refers::Perhaps if text.nearby.is_empty() && self.is_telling() => {
                        self.conclude(Refers::Yes, "and only one table has this name")
                    }
                    refers => refers,
                };
                self.spelled(refers, Layer::Stored)
            }
            Owner::Distinct if text.is_alone => {
                self.conclude(Refers::No, "it is a value, or the name of something else")
            }
            Owner::Other
                if text.is_alone && text.trails.iter().all(|trail| matches!(trail.last(), Some(Link::Key(_)))) =>
            {
                self.conclude(Refers::No, "it is the value of some other key")
            }
            owner if text.is_alone && self.change.member.is_some() => {
                self.evidence.push("a string holds the name".to_owned());
                self.evidence.extend_from_slice(&found.steps);
                let is_ours = matches!(owner, Owner::Rows(rows) if self.among(&rows.sources) == Refers::Yes);
                let denial = if matches!(owner, Owner::Outside) { NEVER } else { 4 };
                let is_lookup = self.spot.text[self.spot.range.end..].starts_with("__");
                // The form builder that a partial is given.
                let names_a_field = |trail: &Trail| matches!(&trail[..], [Link::Name(form), Link::Call { method, .. }, Link::Argument { index: 0, .. }] if listed(FORMS, form) && Method::named(method).is_some());
                let is_field = self.spot.file.is_some_and(|file| file.language.has_bare_calls)
                    && text.trails.iter().any(names_a_field);
                let is_column =
                    (is_field || is_lookup || self.is_in_query(&text.trails)) && !matches!(owner, Owner::Rows(_));
                let bar = if is_column { Bar { note: 0, denial: denial - 1 } } else { Bar { note: 2, denial } };
                let refers = self.by_clues(i32::from(is_ours) + 2 * i32::from(is_field), &text.siblings, bar);
                let is_exact = self.change.subject().name == self.word
                    && !self.change.subject().aliases.iter().any(|alias| alias == self.word);
                self.spelled(refers, if is_exact { Layer::Stored } else { Layer::Code })
            }
            _ if !text.is_prose && matches!(text.reference, Reference::Column(_)) && self.change.member.is_some() => {
                self.evidence.push("a string holds the name in an expression".to_owned());
                let refers = self.by_clues(0, &[], Bar { note: 3, denial: NEVER });
                self.spelled(refers, Layer::Stored)
            }
            _ => self.conclude(Refers::No, "it is in a string that is neither SQL nor a list of columns"),
        }
    }

    /// The `users` of `knex("users")`.
    fn table_argument(&mut self, trails: &[Trail]) -> Refers {
        for trail in trails {
            let Some(Link::Argument { method, index: 0, .. }) = trail.last() else { continue };
            let call = trail.iter().position(|link| matches!(link, Link::Call { method: name, .. } if name == method));
            let receiver = self.resolver.resolve(&trail[..call.unwrap_or(0)]).owner;
            if self.resolver.takes_table(&receiver, method) {
                // Many things have a `from` or a `table`.
                let is_plain_word = method.chars().all(char::is_lowercase)
                    && Method::named(method).is_some_and(|method| method.opens == Opens::Table);
                let refers =
                    if is_plain_word && matches!(receiver, Owner::Unknown) { Refers::Perhaps } else { Refers::Yes };
                self.evidence.push(format!("`{}` is the table given to `{method}()`", self.word));
                return self.spelled(refers, Layer::Stored);
            }
        }
        self.conclude(Refers::No, "it is in a string that names no table")
    }

    fn reference(&mut self, reference: &Reference, around: &[Source]) -> Refers {
        match (reference, &self.change.member) {
            (Reference::Inert(why), _) => self.conclude(Refers::No, *why),
            (Reference::Retires(successor, reference), _) => {
                let is_same = match (&self.change.kind, successor) {
                    (ChangeKind::Renamed { to }, Some(name)) => unqualified(&to.name).eq_ignore_ascii_case(name),
                    (kind, successor) => *kind == ChangeKind::Dropped && successor.is_none(),
                };
                if is_same {
                    self.conclude(Refers::No, "the statement makes the same change")
                } else {
                    self.reference(reference, around)
                }
            }
            (Reference::Table(table), None) => {
                let refers = self.among(&[Source::table(table)]);
                self.conclude(refers, format!("the SQL names the table {table}"))
            }
            (Reference::Column(column), Some(_)) => self.column(column, around),
            (Reference::Table(_), Some(_)) => self.conclude(Refers::No, "it names a table here, not a column"),
            (Reference::Column(_), None) => self.conclude(Refers::No, "it names a column here, not a table"),
        }
    }

    fn column(&mut self, column: &ColumnRef, around: &[Source]) -> Refers {
        let (word, nouns) = (self.word, self.resolver.nouns);
        let scopes = || column.scopes.iter().map(Vec::as_slice).chain([around]);
        let outer = || nouns.table(around.first()?.table.as_ref()?);
        let related =
            |name: &str| outer()?.relation(name).or_else(|| Some(&nouns.table(name)?.table)).map(Source::table);
        if let Some(qualifier) = &column.qualifier {
            let is_meant = |source: &&Source| {
                let name = source.alias.as_deref().or(source.table.as_deref().map(unqualified));
                name.is_some_and(|name| name.eq_ignore_ascii_case(qualifier))
            };
            let mut sources: Vec<_> = scopes().flatten().filter(is_meant).take(1).cloned().collect();
            if sources.is_empty() {
                let model = || {
                    nouns
                        .noun(qualifier)
                        .filter(|_| !around.is_empty() || scopes().flatten().any(names_a_model))
                        .map(|entity| Source::table(&entity.table))
                };
                sources.extend(
                    related(qualifier).or_else(model).or_else(|| Some(Source::table(&nouns.table(qualifier)?.table))),
                );
            }
            return match sources.first() {
                Some(source) => self.found(word, &sources, &format!("`{qualifier}` stands for {}", describe(source))),
                None => self.conclude(Refers::Perhaps, format!("nothing here says what `{qualifier}` stands for")),
            };
        }
        if let Some(source) = column.wrapper.as_deref().and_then(related) {
            return self.found(
                word,
                std::slice::from_ref(&source),
                &format!("it is selected from {}", describe(&source)),
            );
        }
        // As in SQL itself, the nearest query that could have the column has it.
        let could_have = |source: &Source| {
            source.table.as_ref().and_then(|table| nouns.table(table)).is_none_or(|entity| entity.has(word))
        };
        match scopes().find(|sources| sources.iter().any(could_have)).or_else(|| scopes().find(|s| !s.is_empty())) {
            Some(sources) => {
                let tables: Vec<_> = sources.iter().map(describe).collect();
                self.found(word, sources, &format!("the query is on {}", tables.join(", ")))
            }
            None => {
                self.conclude(Refers::Perhaps, format!("`{word}` names a column, and nothing here names its table"))
            }
        }
    }

    fn found(&mut self, word: &str, sources: &[Source], how: &str) -> Refers {
        self.evidence.extend([format!("`{word}` names a column"), how.to_owned()]);
        match self.among(sources) {
            Refers::Yes => Refers::Yes,
            Refers::Perhaps => self.conclude(Refers::Perhaps, "it is not certain which table has the column"),
            Refers::No => self.conclude(Refers::No, "the change is to another table"),
        }
    }

    /// Whether the name, looked up in these sources, is found in the changed table.
    pub fn among(&self, sources: &[Source]) -> Refers {
        let nouns = self.resolver.nouns;
        let (mut is_here, mut has_rival, mut may_hide) = (false, false, false);
        for source in sources {
            let model = |table: &String| nouns.noun(table).filter(|_| names_a_model(source));
            match source.table.as_ref().map(|table| (table, nouns.table(table).or_else(|| model(table)))) {
                Some((_, Some(entity))) if self.is_changed(entity) => is_here = true,
                Some((_, Some(entity))) => has_rival |= entity.has(self.word),
                Some((_, None)) => has_rival = true,
                None => (has_rival, may_hide) = (true, may_hide || !source.is_derived),
            }
        }
        match (is_here, has_rival) {
            (true, false) => Refers::Yes,
            _ if is_here || may_hide => Refers::Perhaps,
            _ => Refers::No,
        }
    }
}

/// A query in JPQL or DQL does.
fn names_a_model(source: &Source) -> bool {
    let is_class = |table: &String| table.starts_with(char::is_uppercase) && table.contains(char::is_lowercase);
    source.alias.is_some() && source.table.as_ref().is_some_and(is_class)
}

fn describe(source: &Source) -> &str {
    source.table.as_deref().unwrap_or(if source.is_derived { "a subquery" } else { "a table that is filled in" })
}
