//! Steps through the tokens of one statement.

use crate::sql::{Token, table_name};

/// Splits at the commas that are outside all brackets.
pub(super) fn parts<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    let is_boundary = move |token: &Token| {
        depth += i32::from(token.is("( [")) - i32::from(token.is(") ]"));
        depth == 0 && token.is(",")
    };
    tokens.split(is_boundary).filter(|part| !part.is_empty())
}

pub(super) struct Cursor<'t, 'a>(pub &'t [Token<'a>]);

impl<'t, 'a> Cursor<'t, 'a> {
    pub fn eat(&mut self, any_of: &str) -> bool {
        let found = self.is_at(any_of);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// `VIEW`, with whatever a dialect puts before it.
    pub fn eat_view(&mut self) -> bool {
        if !self.is_at("view materialized recursive alter algorithm definer sql") {
            return false;
        }
        let at = self.0.iter().position(|token| token.is("view as function procedure trigger event"));
        let at = at.filter(|&at| self.0[at].is("view"));
        self.0 = &self.0[at.map_or(0, |at| at + 1)..];
        at.is_some()
    }

    pub fn skip(&mut self, any_of: &str) {
        while self.eat(any_of) {}
    }

    pub fn table(&mut self) -> Option<String> {
        let (name, taken) = table_name(self.0)?;
        self.0 = &self.0[taken..];
        Some(name)
    }

    pub fn name(&mut self) -> Option<String> {
        let (first, rest) = self.0.split_first()?;
        // SQLite takes a string where a name belongs.
        let name = first.name().map(str::to_owned).or_else(|| first.string()).filter(|name| !name.is_empty())?;
        self.0 = rest;
        Some(name)
    }

    pub fn is_at(&self, any_of: &str) -> bool {
        self.0.first().is_some_and(|token| token.is(any_of))
    }

    /// What the parentheses here enclose.
    pub fn group(&mut self) -> Option<&'t [Token<'a>]> {
        self.0.first().filter(|token| token.is("("))?;
        let mut depth = 0;
        let close = self.0.iter().position(|token| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth == 0
        })?;
        let inside = &self.0[1..close];
        self.0 = &self.0[close + 1..];
        Some(inside)
    }
}
