//! Scopes and aliases of SQL, found in one pass over its tokens.
//!
//! SQL in source is often cut short or full of holes, which a full parser rejects.

use std::collections::{HashMap, HashSet};

use super::lex::{Kind, Token, lex, table_name};

/// Never the name of a column or an alias, unless quoted.
pub(super) const RESERVED: &str = "select from where and or not on as by set into values join left right inner outer \
    full cross natural lateral using group order having limit offset fetch union intersect except all distinct case \
    when then else end is null in like ilike between exists returning with recursive insert update delete for asc \
    desc window over partition table add drop rename alter change modify column to if only do conflict default true \
    false references constraint check unique primary foreign create of any some interval force use tablesample";
/// How far a name is followed through nested queries, and how many tables one of them may bring.
const MOST_LEVELS: usize = 8;
const MOST_SOURCES: usize = 64;

/// Something that rows come from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Source {
    /// `None` for a table that a template fills in.
    pub table: Option<String>,
    pub alias: Option<String>,
    /// A subquery that names its own columns.
    pub is_derived: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct ColumnRef {
    pub qualifier: Option<String>,
    /// The sources in reach, nearest query first.
    pub scopes: Vec<Vec<Source>>,
    /// In a select list such as `id, author(name)`: `author`, which is a relation or a function.
    pub wrapper: Option<String>,
    pub clause: &'static str,
}

#[derive(Debug, Clone)]
pub(crate) enum Reference {
    Table(String),
    Column(ColumnRef),
    /// A statement that renames the name to this, or drops it.
    Retires(Option<String>, Box<Reference>),
    Inert(&'static str),
}

impl Source {
    pub fn table(name: &str) -> Self {
        Self { table: Some(name.to_owned()), alias: None, is_derived: false }
    }

    pub fn unknown() -> Self {
        Self { table: None, alias: None, is_derived: false }
    }
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    /// Each with the scope of its query, if it is a subquery or a CTE.
    sources: Vec<(Source, Option<usize>)>,
    outputs: Vec<&'a str>,
    /// The columns that it hands on under their own names.
    selected: Vec<&'a str>,
    selects_all: bool,
}

/// The state inside one pair of parentheses.
#[derive(Clone, Copy, Default)]
struct Frame<'a> {
    scope: usize,
    clause: &'static str,
    /// False in a call or a list, where `FROM` and commas introduce no table.
    is_query: bool,
    wants_table: bool,
    /// The scope of an `INSERT`, to which `RETURNING` and `ON CONFLICT` come back.
    target: Option<usize>,
    wrapper: Option<&'a str>,
}

#[derive(Clone)]
enum Role<'a> {
    Name(Frame<'a>),
    Table(String),
    Inert(&'static str),
}

pub(crate) struct Query<'a> {
    tokens: Vec<Token<'a>>,
    roles: Vec<Role<'a>>,
    scopes: Vec<Scope<'a>>,
    frame: Frame<'a>,
    outer: Vec<Frame<'a>>,
    /// The current statement's CTEs and the current routine's variables, by lower-case name.
    ctes: HashMap<String, usize>,
    variables: HashSet<String>,
    is_declaring: bool,
}

impl<'a> Query<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut query = Self {
            tokens: code(lex(text)),
            roles: Vec::new(),
            scopes: vec![Scope::default()],
            frame: Frame { is_query: true, ..Frame::default() },
            outer: Vec::new(),
            ctes: HashMap::new(),
            variables: HashSet::new(),
            is_declaring: false,
        };
        while query.next() < query.tokens.len() {
            query.step();
        }
        query
    }

    /// The sources of the rows that the last statement returns.
    pub fn result(&self) -> Vec<Source> {
        let mut outermost = self.scopes.iter().enumerate().filter(|(_, scope)| scope.parent.is_none());
        outermost.rfind(|(_, scope)| !scope.sources.is_empty()).map_or_else(Vec::new, |(at, _)| self.sources(at, "", 0))
    }

    /// What the name at this offset refers to.
    pub fn reference(&self, offset: usize, length: usize) -> Reference {
        let at = self.tokens.partition_point(|token| token.end() <= offset);
        let Some(token) = self.tokens.get(at).filter(|token| token.start <= offset) else {
            return Reference::Inert("it is in a SQL comment");
        };
        let Some(name) = token.name().filter(|name| name.len() == length) else {
            return Reference::Inert("it is part of a SQL value or parameter");
        };
        let reference = match &self.roles[at] {
            Role::Inert(why) => return Reference::Inert(why),
            Role::Table(table) => Reference::Table(table.clone()),
            Role::Name(frame) => self.column(at, name, frame),
        };
        let said = self.tokens[..at].iter().rev().take(5).find(|token| !token.is("column table if exists"));
        let after = |skipped: usize| self.tokens.get(at + 1 + skipped).and_then(Token::name).map(str::to_owned);
        let successor = match said {
            Some(verb) if verb.is("drop") => None,
            Some(verb) if verb.is("rename") && self.is(at + 1, "to") => after(1),
            Some(verb) if verb.is("change") => after(0),
            _ if self.is(at + 1, "rename") && self.is(at + 2, "to") => after(2),
            _ => return reference,
        };
        Reference::Retires(successor, Box::new(reference))
    }

    fn column(&self, at: usize, name: &str, frame: &Frame) -> Reference {
        let qualifier = (at > 1 && self.is(at - 1, ".")).then(|| self.tokens[at - 2].name().unwrap_or("?"));
        let is_output = self.scopes[frame.scope].outputs.iter().any(|output| output.eq_ignore_ascii_case(name));
        if qualifier.is_none() && is_output && matches!(frame.clause, "order" | "group" | "having") {
            return Reference::Inert("it is an alias given in the select list");
        }
        let levels = std::iter::successors(Some(frame.scope), |&scope| self.scopes[scope].parent);
        Reference::Column(ColumnRef {
            qualifier: qualifier.filter(|name| !name.eq_ignore_ascii_case("excluded")).map(str::to_owned),
            scopes: levels.take(MOST_LEVELS).map(|scope| self.sources(scope, name, 0)).collect(),
            wrapper: frame.wrapper.map(str::to_owned),
            clause: frame.clause,
        })
    }

    /// A subquery that hands on `column` stands for its own sources.
    fn sources(&self, scope: usize, column: &str, level: usize) -> Vec<Source> {
        let is_named = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(column));
        let hands_on = |inner: &Scope| inner.selects_all && !is_named(&inner.outputs) || is_named(&inner.selected);
        let mut sources = Vec::new();
        for (source, inner) in self.scopes[scope].sources.iter().take(MOST_SOURCES) {
            match inner.filter(|&inner| level < 2 && self.scopes.get(inner).is_some_and(hands_on)) {
                _ if sources.len() >= MOST_SOURCES => break,
                Some(inner) => {
                    let renamed = |inner| Source { alias: source.alias.clone(), ..inner };
                    sources.extend(self.sources(inner, column, level + 1).into_iter().map(renamed));
                }
                None => sources.push(source.clone()),
            }
        }
        sources
    }

    fn next(&self) -> usize {
        self.roles.len()
    }

    fn is(&self, at: usize, any_of: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is(any_of))
    }

    fn follows(&self, any_of: &str) -> bool {
        self.next().checked_sub(1).is_some_and(|before| self.is(before, any_of))
    }

    fn pass(&mut self, why: &'static str) {
        self.roles.push(Role::Inert(why));
    }

    fn open_scope(&mut self, parent: Option<usize>) {
        self.frame.scope = self.scopes.len();
        self.scopes.push(Scope { parent, ..Scope::default() });
    }

    fn step(&mut self) {
        let token = self.tokens[self.next()];
        let is_qualified = self.follows(".");
        if token.kind == Kind::Symbol {
            self.symbol(token.text);
            self.pass("it is punctuation");
            if token.is(")") && std::mem::take(&mut self.frame.wants_table) {
                self.alias();
            }
        } else if !is_qualified && self.keyword(token) {
            self.pass("it is a SQL keyword");
        } else if self.frame.wants_table {
            self.table(token);
        } else {
            let role = token.name().map_or(Role::Inert("it is a value"), |name| self.name(name, is_qualified));
            self.roles.push(role);
        }
    }

    fn symbol(&mut self, symbol: &str) {
        match symbol {
            ";" => {
                (self.frame, self.outer) = (Frame { is_query: true, ..Frame::default() }, Vec::new());
                self.ctes.clear();
                self.open_scope(None);
            }
            "(" => self.open_parenthesis(),
            ")" => {
                self.frame = self.outer.pop().unwrap_or(self.frame);
                if self.frame.clause == "references" {
                    self.frame = self.outer.pop().unwrap_or(self.frame);
                }
            }
            "," if self.frame.is_query && matches!(self.frame.clause, "from" | "update") => {
                self.frame.wants_table = true;
            }
            "*" if self.frame.is_query && self.follows("select . , distinct returning") => {
                self.scopes[self.frame.scope].selects_all = true;
            }
            _ => {}
        }
    }

    fn open_parenthesis(&mut self) {
        let (at, around) = (self.next(), self.frame);
        let is_query = self.is(at + 1, "select with insert update delete values");
        if is_query && around.wants_table {
            let derived = Source { is_derived: true, ..Source::unknown() };
            let inner = self.scopes.len();
            self.scopes[around.scope].sources.push((derived, Some(inner)));
        }
        self.outer.push(Frame { wants_table: around.wants_table && is_query, ..around });
        self.frame = Frame { is_query: is_query || around.wants_table, target: None, ..around };
        if is_query {
            self.frame = Frame { is_query, ..Frame::default() };
            self.open_scope(Some(around.scope));
        } else if around.clause.is_empty() && at > 0 {
            // In `users!inner(name)` the hint comes between the table and its columns.
            let before = self.tokens[if at > 2 && self.is(at - 2, "!") { at - 3 } else { at - 1 }];
            let name = before.name().or(before.text.strip_prefix(':'));
            self.frame.wrapper = name.filter(|_| !before.is(RESERVED)).or(around.wrapper);
        }
    }

    /// Follows the clause that `token` starts. False if it is no keyword.
    fn keyword(&mut self, token: Token) -> bool {
        if token.kind != Kind::Word {
            return false;
        }
        let (at, Frame { clause, is_query, scope, .. }) = (self.next(), self.frame);
        let starts = at == 0 || self.follows("; ( ) begin then else loop row explain analyze");
        let (clause, wants_table) = match token.text.to_ascii_lowercase().as_str() {
            "select" if self.is(at + 1, "on using to") => return true,
            "ignore" | "replace" | "low_priority" if self.frame.wants_table => return true,
            "select" => {
                if !matches!(clause, "" | "with") {
                    self.open_scope(self.scopes[scope].parent);
                }
                ("select", false)
            }
            "from" if is_query && !self.follows("distinct") => ("from", true),
            "join" => ("from", true),
            "using" if matches!(clause, "from" | "insert") && !self.is(at + 1, "(") => ("from", true),
            "into" if clause != "select" => {
                self.frame.target = Some(scope);
                ("insert", true)
            }
            "update" if starts && !self.is(at + 1, "set") => ("update", true),
            "truncate" if starts => ("from", true),
            "with"
                if starts || matches!(clause, "create" | "define" | "insert") && !self.is(at + 1, "( check time") =>
            {
                ("with", false)
            }
            "create" => {
                self.variables.clear();
                ("create", false)
            }
            "table" if clause == "create" => ("define", false),
            "table" if self.follows("alter drop rename lock") => ("alter", true),
            "on" if clause == "create" => ("index", true),
            "references" => {
                if (2..=4).step_by(2).any(|length| self.is(at + length, "(") && !self.is(at + length - 1, RESERVED)) {
                    self.outer.push(self.frame);
                    self.open_scope(None);
                    self.frame.clause = "references";
                }
                self.frame.wants_table = true;
                return true;
            }
            "function" | "procedure" | "declare" if clause == "create" || starts => {
                self.is_declaring = true;
                return true;
            }
            "begin" if starts || self.is_declaring => ("", false),
            "conflict" | "duplicate" if self.follows("on") => self.back_to_target("conflict"),
            "returning" => self.back_to_target("returning"),
            "where" if is_query => ("where", false),
            "set" if clause != "alter" && clause != "define" && is_query => ("set", false),
            "order" if is_query => ("order", false),
            "group" if is_query => ("group", false),
            "having" => ("having", false),
            "limit" | "window" | "for" if is_query && clause == "from" => ("limit", false),
            _ => return token.is(RESERVED),
        };
        (self.frame.clause, self.frame.wants_table, self.is_declaring) = (clause, wants_table, false);
        true
    }

    fn back_to_target(&mut self, clause: &'static str) -> (&'static str, bool) {
        self.frame.scope = self.frame.target.unwrap_or(self.frame.scope);
        (clause, false)
    }

    fn table(&mut self, token: Token) {
        self.frame.wants_table = false;
        let at = self.next();
        let (source, inner) = match table_name(&self.tokens[at..]) {
            Some((name, taken)) => {
                (1..taken).for_each(|_| self.pass("it names a schema"));
                let cte = self.ctes.get(&name.to_ascii_lowercase()).copied().filter(|&cte| cte != self.frame.scope);
                if cte.is_some() || self.frame.clause == "from" && self.is(at + taken, "(") {
                    self.pass("it names a CTE or a function");
                    (Source { table: None, alias: Some(name), is_derived: cte.is_some() }, cte)
                } else {
                    self.roles.push(Role::Table(name.clone()));
                    (Source::table(&name), None)
                }
            }
            None => {
                self.pass(if token.kind == Kind::Hole { "it is a parameter" } else { "it is a value" });
                (Source::unknown(), None)
            }
        };
        // `REFERENCES users` without a list brings no columns into reach.
        if !self.is(at.wrapping_sub(1), "references") || self.frame.clause == "references" {
            self.scopes[self.frame.scope].sources.push((source, inner));
            self.alias();
        }
    }

    fn alias(&mut self) {
        if self.is(self.next(), "as") {
            self.pass("it is a SQL keyword");
        }
        let token = self.tokens.get(self.next()).filter(|token| !token.is(RESERVED));
        if let Some(alias) = token.and_then(Token::name)
            && let Some((source, _)) = self.scopes[self.frame.scope].sources.last_mut()
        {
            source.alias = Some(alias.to_owned());
            self.pass("it is a table's alias");
        }
    }

    fn name(&mut self, name: &'a str, is_qualified: bool) -> Role<'a> {
        let (at, clause) = (self.next(), self.frame.clause);
        let next = self.tokens.get(at + 1);
        let is_labelled = next.is_some_and(|next| next.text.starts_with(':') && next.start == self.tokens[at].end());
        Role::Inert(if self.is_declaring {
            self.variables.insert(name.to_ascii_lowercase());
            "it declares a variable"
        } else if clause == "with" {
            if self.frame.is_query {
                self.ctes.insert(name.to_ascii_lowercase(), self.scopes.len());
            }
            "it names a CTE or one of its columns"
        } else if matches!(clause, "create" | "define") || clause == "alter" && self.is_declared_here(at) {
            "it is being declared"
        } else if self.is(at + 1, "( . !") {
            "it names a function or qualifies a column"
        } else if self.follows("as") || self.follows_value(at) || is_labelled && !self.is(at + 1, "::") {
            self.scopes[self.frame.scope].outputs.extend((clause == "select").then_some(name));
            "it is an alias or a type"
        } else if self.follows(":: into to using constraint") || next.is_some_and(|next| next.text.starts_with('\'')) {
            "it is a type or a name of another kind"
        } else if self.is_quoted_value(at) {
            "it is a string, in MySQL and SQLite"
        } else if !is_qualified && self.variables.contains(&name.to_ascii_lowercase()) {
            "it is a variable of the routine"
        } else {
            let is_handed_on = clause == "select"
                && self.frame.is_query
                && !is_qualified
                && self.follows("select , distinct")
                && self.is(at + 1, ", from");
            self.scopes[self.frame.scope].selected.extend(is_handed_on.then_some(name));
            return Role::Name(self.frame);
        })
    }

    /// In `kind = "email"`, SQL that leaves its names bare has put a string in double quotes.
    fn is_quoted_value(&self, at: usize) -> bool {
        let is_compared = at > 1 && self.follows("= like") && self.tokens[at - 2].kind == Kind::Word;
        is_compared && self.tokens[at].text.starts_with('"')
    }

    fn is_declared_here(&self, at: usize) -> bool {
        let said = self.tokens[..at].iter().rev().take(6).find(|token| !token.is("column if not exists"));
        said.is_some_and(|token| token.is("add index key"))
    }

    /// A name straight after a value is that value's alias.
    fn follows_value(&self, at: usize) -> bool {
        let Some(before) = at.checked_sub(1).map(|before| self.tokens[before]) else { return false };
        if before.kind == Kind::Hole {
            return self.frame.clause == "select" && self.is(at + 1, ", from");
        }
        let is_modifier =
            || self.tokens[..at].iter().rev().take(12).take_while(|t| !t.is("select")).any(|t| t.is("on top"));
        let is_value =
            before.kind == Kind::Literal || before.is(") end") || before.name().is_some() && !before.is(RESERVED);
        is_value && !before.is("sql_calc_found_rows binary") && !(self.frame.clause == "select" && is_modifier())
    }
}

/// The tokens without comments, and with the bodies of routines opened up.
fn code(tokens: Vec<Token>) -> Vec<Token> {
    let mut code: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens {
        if token.kind == Kind::Body && code.last().is_some_and(|before| before.is("do as plpgsql")) {
            let boundary = |start| Token { kind: Kind::Symbol, start, text: ";" };
            code.push(boundary(token.start));
            code.extend(token.body());
            code.push(boundary(token.end() - 1));
        } else {
            code.push(token);
        }
    }
    code.retain(|token| token.kind != Kind::Comment);
    code
}
