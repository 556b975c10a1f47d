//! Strings and symbols: quoted keys, lists of columns, and SQL.

use std::ops::Range;

use super::calls::later_calls;
use super::sites::add_hops;
use super::{MOST_DEPTH, MOST_SIBLINGS, MOST_WORK, Traced, Tracer};
use crate::sql::{ColumnRef, Likeness, Query, Reference, Source};
use crate::syntax::{Form, Node, Role};
use crate::text::{identifiers, is_word_char, listed};
use crate::uses::frameworks::{ALIAS_MAKERS, ALIAS_READERS, FORMATTERS, PICKERS, PROSE_TAKERS};
use crate::uses::site::{Access, Link, Member, Site, Text};
use crate::uses::sql_sites::string_sites;

impl<'t> Tracer<'t> {
    /// The sites of the first of `hits`, which is in `string`, and of those that follow it there.
    pub(super) fn string_sites(&self, string: Node<'t>, hits: &[Range<usize>]) -> Vec<Site> {
        if let Some(site) = self.special_site(string, &hits[0]) {
            return vec![site];
        }
        let whole = string.concatenation();
        let whole = joined_list(whole).unwrap_or(whole);
        let masked = whole.masked();
        // A hit in a substitution is code, and ends the run.
        let is_text = |hit: &&Range<usize>| {
            masked.text().as_bytes().get(hit.start - masked.span.start).is_some_and(|&byte| byte != b'?')
        };
        let hits = &hits[..1 + hits[1..].iter().take_while(is_text).count()];
        let whole = formatted(opener(whole));
        let call = whole.parent().filter(|parent| parent.is(Form::Arguments)).and_then(Node::parent);
        let is_statement = masked.likeness() == Likeness::Statement;
        let is_unused = whole.parent().is_some_and(|it| it.is(Form::Block)) && whole.language().name == "python";
        if call.and_then(Node::called).is_some_and(|function| listed(PROSE_TAKERS, function)) || is_unused {
            return vec![Site::Inert("it is in a message for people"); hits.len()];
        }
        let mut sites = string_sites(&masked, hits);
        let trails = if is_statement { Vec::new() } else { self.destinations(whole, true) };
        let chain = alias_reading_chain(whole).filter(|_| !is_statement);
        for (site, hit) in sites.iter_mut().zip(hits) {
            let Site::Text(text) = site else { continue };
            (text.trails, text.siblings) = (trails.clone(), strings_beside(whole));
            if !is_statement && string.text().contains(['=', ',', '`', '<', '>', '('])
                || text.likeness == Likeness::Fragment
            {
                text.nearby = self.statements_around(string);
            }
            if chain.is_some_and(|chain| self.is_alias(chain, hit)) {
                *site = Site::Inert("it is an alias that the query selects");
            }
        }
        sites
    }

    fn special_site(&self, string: Node<'t>, hit: &Range<usize>) -> Option<Site> {
        let (parent, text) = (string.parent()?, string.word());
        let loader = parent.parent().filter(|_| parent.is(Form::Arguments)).and_then(Node::callee);
        if parent.is(Form::Group)
            || loader.is_some_and(|(on, name)| on.is_none() && listed("require import require_relative", name.word()))
        {
            return Some(Site::Inert("it is part of an import path"));
        }
        if parent.parent().is_some_and(|tag| tag.is(Form::Tag)) {
            return Some(Site::Inert("it is markup"));
        }
        if parent.is(Form::Field) && string.role() == Role::None {
            return Some(Site::Inert("it is in the tag of a field"));
        }
        let word = &string.file().text[hit.clone()];
        if text.trim_end_matches('?') == word {
            if self.is_own_field(string, word) {
                return Some(Site::Inert("the class declares a field of this name itself"));
            }
            let keyed = self.keyed_type(string).map(|owner| Site::Member(self.member_of(&owner, word)));
            return keyed.or_else(|| self.symbol_call(string, word)).or_else(|| self.name_site(string, word));
        }
        // `usersTable + ".email"`.
        if text.strip_prefix('.').is_some_and(|rest| identifiers(rest).next() == Some(word))
            && parent.is_concatenation()
        {
            let table = string
                .previous()
                .map(|it| it.children().last().filter(|_| it.is_concatenation()).unwrap_or(it))?
                .word();
            let column = Member::new(Access::Read, vec![vec![Link::Name(table.to_owned())]]);
            return table.to_ascii_lowercase().ends_with("table").then_some(Site::Member(column));
        }
        // Django's `"-author__name"`.
        let path = text.trim_start_matches(['-', '^', '=', '@', '+']);
        // Eloquent's `"author:id,name"`.
        let listing = text
            .split_once(':')
            .filter(|(_, columns)| string.language().name == "php" && columns.split(',').any(|it| it == word));
        if listing.is_none() && (!path.chars().all(is_word_char) || !path.split("__").any(|step| step == word)) {
            return None;
        }
        let column = ColumnRef { qualifier: None, scopes: Vec::new(), wrapper: None, clause: "" };
        let mut site = Text {
            is_alone: true,
            siblings: strings_beside(string),
            ..Text::new(Reference::Column(column), Likeness::Text)
        };
        site.trails = self.destinations(string, true);
        // Laravel's rule `"unique:users,email"`.
        if let Some((table, _)) = listing
            .filter(|(rule, _)| rule.ends_with("unique") || rule.ends_with("exists"))
            .and_then(|(_, rest)| rest.split_once(','))
        {
            site.trails = vec![vec![Link::Rows(vec![Source::table(table)]), Link::Setting("fields".to_owned())]];
            return Some(Site::Text(site));
        }
        let before = listing.map(|(relations, _)| relations.replace('.', "__"));
        add_hops(&mut site.trails, before.as_deref().or(string.file().text.get(string.content().start..hit.start))?);
        Some(Site::Text(site))
    }

    /// Ruby's `users.map(&:email)`, and Python's `getattr(user, "email")`.
    fn symbol_call(&self, symbol: Node<'t>, word: &str) -> Option<Site> {
        let call = super::enclosing(symbol, Form::Call)?;
        let owner = match symbol.parent()?.form() {
            Form::Spread => self.element(self.value(call.callee()?.0?)),
            Form::Arguments
                if symbol.index() > 0
                    && listed(PICKERS, call.called()?)
                    && !call.arguments().next()?.is(Form::Text) =>
            {
                self.value(call.arguments().next()?)
            }
            _ => return None,
        };
        Some(Site::Member(self.member_of(&owner, word)))
    }

    fn is_alias(&self, chain: Node<'t>, hit: &Range<usize>) -> bool {
        let (text, selected) = (chain.file().text, self.value(chain));
        let name = &text[hit.clone()];
        let is_selected =
            selected.shape.is_some_and(|shape| shape.is(Form::Map) && self.own_entry(shape, name).is_some());
        let is_given = selected.query.into_iter().chain([chain]).any(|query| gives_alias(query, name));
        (is_selected || is_given) && !text[..hit.start].ends_with('.')
    }

    /// The rows that a string returns, if it is a SQL statement.
    pub(super) fn statement_rows(&self, string: Node<'t>) -> Option<Traced<'t>> {
        let masked = self.spend(string.range().len() / 16).then(|| string.masked())?;
        let sources = (masked.likeness() == Likeness::Statement).then(|| Query::new(masked.text()).result())?;
        Some(Traced { query: Some(string), ..Traced::from_link(Link::Rows(sources)) })
    }

    /// The tables of the statements in the same function, of which this string may become a part.
    fn statements_around(&self, string: Node<'t>) -> Vec<Source> {
        let Some(function) = string
            .ancestry()
            .take(MOST_DEPTH)
            .filter(|it| it.is(Form::Function) && (it.name().is_some() || it.role() == Role::Value))
            .last()
        else {
            return Vec::new();
        };
        let is_whole = |text: &Node| text.is(Form::Text) && text.concatenation().range().start == text.range().start;
        let strings = function.descendants().take(MOST_WORK).filter(is_whole).map(Node::concatenation);
        let strings = strings.filter(|text| text.range().len() > 16).take(MOST_SIBLINGS);
        let rows = strings.filter_map(|text| self.value(text).trail.pop());
        let mut sources: Vec<Source> = Vec::new();
        for source in rows.flat_map(|link| if let Link::Rows(sources) = link { sources } else { Vec::new() }) {
            sources.extend((!sources.contains(&source)).then_some(source));
        }
        sources
    }
}

/// Whether a query gives some column this name.
pub(super) fn gives_alias(query: Node<'_>, alias: &str) -> bool {
    let words = identifiers(query.text()).take(MOST_WORK);
    let is_annotated =
        |call: Node| call.called().is_some_and(|it| listed(ALIAS_MAKERS, it)) && call.option(alias).is_some();
    words.clone().zip(words.skip(1)).any(|(keyword, name)| listed("as label", keyword) && name == alias)
        || query.chain().take(MOST_DEPTH).any(is_annotated)
}

/// The list of `["SELECT id", "FROM users"].join(" ")`.
fn joined_list(item: Node<'_>) -> Option<Node<'_>> {
    let list = item.parent().filter(|list| list.is(Form::List) && list.role() == Role::Object)?;
    (list.parent()?.name() == Some("join")).then_some(list)
}

/// Where a heredoc stands in its statement, or else the string itself.
fn opener(string: Node<'_>) -> Node<'_> {
    let before = string.previous().filter(|_| string.kind() == "heredoc_body");
    before.and_then(|it| it.descendants().find(|it| it.kind() == "heredoc_beginning")).unwrap_or(string)
}

/// The call that fills a format string in or marks it as SQL, or else the string itself.
fn formatted(string: Node<'_>) -> Node<'_> {
    let call = string.ancestry().take(3).find(|it| it.is(Form::Call));
    let is_first = |call: &Node| {
        call.arguments().next() == Some(string) || call.callee().is_some_and(|(on, _)| on == Some(string))
    };
    call.filter(|call| call.called().is_some_and(|it| listed(FORMATTERS, it))).filter(is_first).unwrap_or(string)
}

fn strings_beside(string: Node) -> Vec<String> {
    let list = string.parent().filter(|list| matches!(list.form(), Form::List | Form::Arguments | Form::Map));
    let others = list.into_iter().flat_map(Node::children).take(MOST_SIBLINGS).filter(|other| *other != string);
    let names =
        others.filter_map(Node::string).map(|name| name.trim_start_matches('-').split("__").next().unwrap_or(name));
    names.map(str::to_owned).collect()
}

/// The whole chain of calls, if this string is given to one that can name an alias, as `orderBy` can.
fn alias_reading_chain(string: Node<'_>) -> Option<Node<'_>> {
    let is_literal = |node: &Node| matches!(node.form(), Form::List | Form::Map | Form::Pair);
    let arguments = string.ancestry().skip(1).take(MOST_DEPTH).find(|node| !is_literal(node))?;
    let call = arguments.parent().filter(|_| arguments.is(Form::Arguments))?;
    listed(ALIAS_READERS, call.called()?).then(|| later_calls(call).last().unwrap_or(call))
}
