//! Questions about one node.

use std::collections::HashMap;
use std::ops::Range;

use super::file::File;
use super::languages::Language;
use super::tree::{Entry, Tree};
use super::vocabulary::{Form, Role};

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    file: &'t File<'t>,
    tree: &'t Tree,
    at: usize,
}

impl<'t> Node<'t> {
    pub(super) fn root(file: &'t File<'t>, tree: &'t Tree) -> Self {
        Self { file, tree, at: 0 }
    }

    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.at]
    }

    pub fn file(self) -> &'t File<'t> {
        self.file
    }

    pub fn language(self) -> &'static Language {
        self.file.language
    }

    /// What its own grammar calls it.
    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    pub fn form(self) -> Form {
        self.entry().form
    }

    pub fn is(self, form: Form) -> bool {
        self.form() == form
    }

    pub fn role(self) -> Role {
        self.entry().role
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn text(self) -> &'t str {
        self.file.text.get(self.range()).unwrap_or_default()
    }

    /// A name without its sigil, the last name of a path or a generic type, or the content of a string.
    pub fn word(self) -> &'t str {
        match self.form() {
            Form::Text => &self.file.text[self.content()],
            Form::Member | Form::Generic => self.child(Role::Name).map_or("", Self::word),
            _ if self.language().name == "php" => self.text().trim_start_matches('$'),
            _ => self.text().trim_start_matches(['@', '#']).trim_start_matches("r#"),
        }
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|at| Self { at, ..self })
    }

    /// Itself, then its ancestors.
    pub fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Without comments.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let inside = move |at: usize| (at < self.entry().after).then_some(Self { at, ..self });
        std::iter::successors(inside(self.at + 1), move |child| inside(child.entry().after))
            .filter(|child| !child.is(Form::Comment))
    }

    /// Everything inside it, in the order of the text.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.at + 1..self.entry().after).map(move |at| Self { at, ..self })
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    /// The sibling before it, which may be a comment.
    pub fn previous(self) -> Option<Self> {
        let before = Self { at: self.at.checked_sub(1)?, ..self };
        let parent = self.entry().parent;
        before.ancestry().take_while(|node| Some(node.at) != parent).last()
    }

    /// Its place among its parent's children.
    pub fn index(self) -> usize {
        self.parent().and_then(|parent| parent.children().position(|child| child == self)).unwrap_or(0)
    }

    /// Also when the two were parsed apart.
    pub fn contains(self, other: Self) -> bool {
        let (outer, inner) = (self.range(), other.range());
        std::ptr::eq(self.file, other.file) && outer.start <= inner.start && inner.end <= outer.end
    }

    /// The smallest node of its tree around a range.
    pub(super) fn around(self, range: &Range<usize>) -> Option<Self> {
        let at = self.tree.entries.partition_point(|entry| entry.range.start <= range.start).checked_sub(1)?;
        Self { at, ..self }.ancestry().find(|node| range.end <= node.range().end)
    }

    /// The names of its tree that are written this way, in order.
    pub fn namesakes(self, text: &str) -> impl Iterator<Item = Self> + Clone + use<'t> {
        let index = self.tree.names.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            let names =
                Self { at: 0, ..self }.descendants().filter(|node| matches!(node.form(), Form::Name | Form::Shorthand));
            names.for_each(|name| index.entry(name.text().to_owned()).or_default().push(name.at));
            index
        });
        index.get(text).into_iter().flatten().map(move |&at| Self { at, ..self })
    }

    /// What a declaration or an entry of a literal is called.
    pub fn name(self) -> Option<&'t str> {
        if self.is(Form::Shorthand) { Some(self.word()) } else { self.child(Role::Name).map(Self::word) }
    }

    /// The receiver, if there is one, and the name of what a call, a decorator or a `new` runs.
    pub fn callee(self) -> Option<(Option<Self>, Self)> {
        let mut target = match self.form() {
            Form::Call | Form::Decorator => self.child(Role::Callee).unwrap_or(self),
            Form::New => self.child(Role::Type)?,
            _ => return None,
        };
        while target.is(Form::Generic) {
            target = target.child(Role::Name)?;
        }
        if target != self && !target.is(Form::Member) {
            return Some((None, target)).filter(|_| target.is(Form::Name));
        }
        let name = target.child(Role::Name)?;
        Some((target.child(Role::Object), if name.is(Form::Generic) { name.child(Role::Name)? } else { name }))
    }

    /// The `find` of `find(1)`, `users.find(1)` and `Users::find(1)`.
    pub fn called(self) -> Option<&'t str> {
        self.callee().map(|(_, name)| name.word())
    }

    /// The arguments of a call that have no name. A tagged template is its tag's one argument.
    pub fn arguments(self) -> impl Iterator<Item = Self> + Clone {
        let list = self.child(Role::Arguments);
        let listed = list.filter(|list| list.is(Form::Arguments)).into_iter().flat_map(Self::children);
        listed.filter(|argument| !argument.is(Form::Pair)).chain(list.filter(|list| !list.is(Form::Arguments)))
    }

    /// The value of a literal's entry, of a call's named argument, or of an entry in a literal that a call is given.
    pub fn option(self, key: &str) -> Option<Self> {
        let own = self.child(Role::Arguments).unwrap_or(self);
        let literals = self.arguments().filter(|argument| matches!(argument.form(), Form::Map | Form::List));
        let mut entries = std::iter::once(own).chain(literals).flat_map(Self::children);
        let entry =
            entries.find(|entry| matches!(entry.form(), Form::Pair | Form::Shorthand) && entry.name() == Some(key))?;
        Some(entry.child(Role::Value).unwrap_or(entry))
    }

    /// The calls and members of `a.b().c()`, from the outermost in, ending with `a`.
    pub fn chain(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |link| match link.form() {
            Form::Call => link.callee()?.0,
            Form::Member | Form::Index => link.child(Role::Object),
            _ => None,
        })
    }

    /// The statements of a block or the members of a body, with groups opened.
    pub fn items(self) -> Vec<Self> {
        let (mut items, mut at) = (Vec::new(), self.at + 1);
        while at < self.entry().after {
            let node = Self { at, ..self };
            let is_item = !matches!(node.form(), Form::Group | Form::Comment | Form::Decorator);
            items.extend((is_item && (node.parent() == Some(self) || node.role() != Role::Type)).then_some(node));
            at = if node.is(Form::Group) { at + 1 } else { node.entry().after };
        }
        items
    }

    /// The type written on a declaration, or on the group that it is in.
    pub fn annotation(self) -> Option<Self> {
        self.child(Role::Type).or_else(|| self.parent().filter(|parent| parent.is(Form::Group))?.child(Role::Type))
    }

    /// The names and calls that decorate a declaration.
    pub fn decorators(self) -> Vec<Self> {
        let groups = self.ancestry().skip(1).take_while(|parent| parent.is(Form::Group));
        let mut holders: Vec<_> = std::iter::once(self).chain(groups).collect();
        let mut found = Vec::new();
        let earlier = std::iter::successors(self.previous(), |node| node.previous());
        if self.parent().is_some_and(|parent| !parent.is(Form::Group)) {
            found.extend(earlier.filter(|node| !node.is(Form::Comment)).take_while(|node| node.is(Form::Decorator)));
        }
        while let Some(holder) = holders.pop() {
            found.extend(holder.children().filter(|child| child.is(Form::Decorator)));
            holders.extend(holder.children().filter(|child| child.is(Form::Group) && !child.contains(self)));
        }
        let unwrapped =
            |decorator: Self| if decorator.child(Role::Name).is_some() { Some(decorator) } else { decorator.first() };
        found.into_iter().filter_map(unwrapped).collect()
    }

    /// The comments just before a declaration, nearest first.
    pub fn comments(self) -> impl Iterator<Item = &'t str> {
        let is_lead = |node: &Self| matches!(node.form(), Form::Comment | Form::Decorator);
        let groups = self.ancestry().skip(1).take_while(|parent| parent.is(Form::Group));
        let whole = groups.last().unwrap_or(self);
        let earlier = std::iter::successors(whole.previous(), |node| node.previous()).take_while(is_lead);
        earlier.filter(|node| node.is(Form::Comment)).map(Self::text)
    }

    /// What a class extends or implements.
    pub fn bases(self) -> impl Iterator<Item = Self> {
        let mut pending: Vec<_> = self.children().filter(|child| child.role() == Role::Bases).collect();
        pending.reverse();
        std::iter::from_fn(move || {
            loop {
                let node = pending.pop()?;
                match node.form() {
                    Form::Arguments | Form::Group => pending.extend(node.children().collect::<Vec<_>>().iter().rev()),
                    Form::Pair => {}
                    _ => return Some(node),
                }
            }
        })
    }

    /// The operator of a binary expression.
    pub fn operator(self) -> &'t str {
        let ends = self.first().zip(self.children().last());
        let gap = ends.and_then(|(left, right)| self.file.text.get(left.range().end..right.range().start));
        let mut words = gap.unwrap_or_default().split(|c: char| c.is_whitespace() || c == '(' || c == ')');
        words.find(|word| !word.is_empty() && *word != "\\").unwrap_or_default()
    }
}

impl PartialEq for Node<'_> {
    /// Also when the two were parsed apart.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.file, other.file) && self.range() == other.range() && self.kind() == other.kind()
    }
}

/// The outline of a tree, for working on a language's table.
impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.role() != Role::None {
            write!(f, "{:?}=", self.role())?;
        }
        match self.form() {
            Form::Other => write!(f, "{}", self.kind())?,
            form => write!(f, "{form:?}")?,
        }
        match self.first() {
            Some(_) => f.debug_list().entries(self.children()).finish(),
            None => write!(f, "({})", self.text()),
        }
    }
}
