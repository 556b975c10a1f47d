//! The members of types and literals, wherever they are declared.

use super::declarations::{MOST_HOPS, occurrences};
use super::{MOST_DEPTH, Traced, Tracer, enclosing};
use crate::syntax::{File, Form, Node, Role};
use crate::text::{identifiers, listed};
use crate::uses::frameworks::{ATTRIBUTE_MAKERS, CONSTRUCTORS, ROW_HOLDERS, WRAPPER_TYPES};
use crate::uses::site::{Link, Trail};

const MOST_ANCESTORS: usize = 12;
const MOST_ASSIGNMENTS: usize = 3;

/// A member's declaration, and the type that has it.
pub(super) struct Entry<'t> {
    pub node: Node<'t>,
    pub owner: Traced<'t>,
}

impl<'t> Tracer<'t> {
    pub(super) fn field(&self, of: Traced<'t>, name: &str) -> Traced<'t> {
        if let Some((from, module, _)) = &of.module {
            let found = self.find_in(from, module, name, false, MOST_HOPS).map(|found| self.meaning(found));
            return match found {
                Some(found) => found.then(Link::Name(name.to_owned())),
                None => Traced::from_trail(of.trail).then(Link::Field(name.to_owned())),
            };
        }
        let entry = self.entry(&of, name);
        if entry.is_none()
            && name == "props"
            && let Some(props) = self.props(&of)
        {
            return props;
        }
        let declared = entry
            .as_ref()
            .and_then(|entry| self.value_of(entry.node).map(|it| it.given(entry.owner.argument.as_ref())));
        match declared {
            Some(declared) => self.in_any_part(&of, name, declared).then(Link::Name(name.to_owned())),
            None => {
                // `result.rows` are still the rows of that query, and `User.objects` is still about users.
                let keeps_shape = of.query.is_some() || listed(ROW_HOLDERS, name);
                let (shape, query) = (of.shape.filter(|_| keeps_shape), of.query);
                let trail =
                    entry.map_or_else(|| self.owners(&of, name).pop().unwrap_or_default(), |_| of.trail.clone());
                Traced { shape, query, ..Traced::from_trail(trail) }.then(Link::Field(name.to_owned()))
            }
        }
    }

    /// The member of a union may be that of any of its sides.
    fn in_any_part(&self, of: &Traced<'t>, name: &str, first: Traced<'t>) -> Traced<'t> {
        if of.also.is_empty() || !self.declares(of, name) {
            return first;
        }
        let others = of
            .also
            .iter()
            .filter_map(|side| self.value_of(self.own_entry(side.shape?, name)?))
            .map(|it| it.then(Link::Spread));
        let also: Vec<_> = others.collect();
        if also.is_empty() { first } else { Traced { also, ..first.then(Link::Spread) } }
    }

    /// The `Props` of a class that extends `Component<Props>`.
    fn props(&self, of: &Traced<'t>) -> Option<Traced<'t>> {
        let given = of.shape?.parent()?.bases().next()?.parent()?.child(Role::TypeArguments)?;
        self.of_type(given.first()?).known()
    }

    /// What a member holds. A model's own description of a column says less than the schema does.
    fn value_of(&self, entry: Node<'t>) -> Option<Traced<'t>> {
        match entry.form() {
            Form::Function if entry.language().has_bare_calls || is_property(entry) => self.returned(entry).known(),
            Form::Function => Some(Traced { function: Some(entry), ..Traced::default() }),
            Form::Shorthand => self.variable(entry).known(),
            _ => self.annotated(entry).or_else(|| {
                let in_class =
                    entry.is(Form::Assign) && entry.child(Role::Name)?.is(Form::Name) && !entry.text().starts_with('@');
                let value = entry.child(Role::Value).filter(|value| !in_class || !value.is(Form::Call))?;
                // Vue's `{ type: Object as PropType<User> }`.
                let prop = value.option("type").filter(|kind| value.is(Form::Map) && kind.is(Form::Cast));
                self.value(prop.unwrap_or(value)).known()
            }),
        }
    }

    fn declares(&self, of: &Traced<'t>, name: &str) -> bool {
        of.shape.is_some_and(|shape| self.own_entry(shape, name).is_some())
    }

    /// The declaration of a member, in a type or in one that it is made from.
    pub(super) fn entry(&self, of: &Traced<'t>, name: &str) -> Option<Entry<'t>> {
        let own = |owner: &Traced<'t>| Some(Entry { node: self.own_entry(owner.shape?, name)?, owner: owner.clone() });
        own(of).or_else(|| self.ancestors(of).iter().find_map(own))
    }

    /// The trails to whatever may own a member that is read from `of`, the one that a field is taken from last.
    pub(super) fn owners(&self, of: &Traced<'t>, name: &str) -> Vec<Trail> {
        if self.declares(of, name) {
            let sides = of.also.iter().filter(|side| self.declares(side, name));
            return sides.chain([of]).map(|side| side.trail.clone()).collect();
        }
        let ancestors = self.ancestors(of);
        let declaring = ancestors.iter().find(|it| self.declares(it, name));
        let open = ancestors.iter().filter(|it| {
            declaring.is_none() && it.shape.is_none_or(|shape| shape.parent().is_none_or(|it| !it.is(Form::Alias)))
        });
        let mut trails: Vec<_> = declaring.into_iter().chain(open).map(|it| it.trail.clone()).collect();
        // A description of data that lacks the member has it from its base. A class may have it from its table.
        let is_described = of.shape.is_some_and(|shape| matches!(shape.kind(), "interface_body" | "object_type"));
        trails.reverse();
        trails.insert(if is_described { 0 } else { trails.len() }, of.trail.clone());
        trails
    }

    /// The types that `of` extends, embeds or is joined with, nearest first.
    pub(super) fn ancestors(&self, of: &Traced<'t>) -> Vec<Traced<'t>> {
        let (mut found, mut next) = (self.parents(of), 0);
        while next < found.len() && found.len() < MOST_ANCESTORS {
            let more = self.parents(&found[next]);
            found.extend(more);
            next += 1;
        }
        found
    }

    fn parents(&self, of: &Traced<'t>) -> Vec<Traced<'t>> {
        let Some(shape) = of.shape.filter(|_| self.spend(2)) else { return of.also.clone() };
        let class = shape.ancestry().take(2).find(|class| class.is(Form::Class));
        let embedded = shape.children().filter(|field| field.is(Form::Field) && field.name().is_none());
        // A Rust struct that only wraps another usually lends out its fields.
        let embedded = embedded.chain(Some(shape).filter(|it| it.kind() == "ordered_field_declaration_list"));
        let bases = class.into_iter().flat_map(Node::bases).filter(|base| base.role() != Role::TypeArguments);
        let typed = bases.chain(embedded.filter_map(Node::annotation)).take(MOST_ANCESTORS).map(|base| {
            // TypeScript's `extends Repository<User>` has the two side by side.
            let given = base
                .parent()
                .filter(|_| base.role() == Role::Value)
                .and_then(|it| it.child(Role::TypeArguments)?.first());
            match given.map(|given| self.of_type(given)) {
                Some(given) if listed(WRAPPER_TYPES, base.word()) => given,
                given => {
                    let base = self.of_type(base);
                    Traced { argument: given.map(Into::into).or(base.argument.clone()), ..base }
                }
            }
        });
        let copied = shape.children().filter(|entry| entry.is(Form::Spread)).filter_map(Node::first).take(2);
        let parents = of.also.iter().cloned().chain(typed).chain(copied.map(|copied| self.value(copied)));
        parents.map(|parent| parent.given(of.argument.as_ref())).filter(Traced::is_known).collect()
    }

    pub(super) fn own_entry(&self, shape: Node<'t>, name: &str) -> Option<Node<'t>> {
        let is_named = |entry: &Node| {
            entry.is(Form::Shorthand) && entry.word() == name
                || !entry.is(Form::Call)
                    && !entry.is(Form::Member)
                    && entry.children().any(|it| it.role() == Role::Name && it.word() == name && !it.is(Form::Member))
                || makes_attribute(*entry, name)
        };
        let listed = entries(shape);
        self.spend(listed.len() / 8);
        let found = listed.into_iter().find(is_named);
        let declaration = shape.ancestry().take(2).find(|it| matches!(it.form(), Form::Class | Form::Alias));
        let Some(declaration) = declaration.filter(|_| found.is_none()) else { return found };
        // A long class is parsed in parts.
        let is_own = |head: &Node| enclosing(*head, Form::Class).and_then(Node::name) == declaration.name();
        let heads = self.heads(shape.file(), name);
        let apart =
            heads.iter().filter(|head| head.role() == Role::Name && is_own(head)).filter_map(|head| head.parent());
        let mut apart = apart.filter(|entry| {
            entry.is(Form::Function) || enclosing(*entry, Form::Function).is_none() || is_promoted(*entry)
        });
        apart
            .find(|entry| !matches!(entry.form(), Form::Call | Form::Member | Form::Pair))
            .or_else(|| self.assignment(declaration, name))
            .or_else(|| self.method(declaration, name))
    }

    /// `self.name = value`, anywhere in a class.
    fn assignment(&self, class: Node<'t>, name: &str) -> Option<Node<'t>> {
        let is_on_self =
            |at: &usize| ["self.", "cls.", "this.", "this->"].iter().any(|it| class.file().text[..*at].ends_with(it));
        let is_own = |assignment: &Node| enclosing(*assignment, Form::Class).and_then(Node::name) == class.name();
        self.assignments(class.file(), name, is_on_self).into_iter().find(is_own)
    }

    /// The first few statements that give something other than nothing to a member or an instance variable.
    pub(super) fn assignments(&self, file: &'t File<'t>, name: &str, fits: impl Fn(&usize) -> bool) -> Vec<Node<'t>> {
        let is_set = |at: &usize| {
            let rest = file.text[at + name.len()..].trim_start_matches([' ', '|']);
            (rest.starts_with("= ") || rest.starts_with(": "))
                && !identifiers(rest).next().is_some_and(|it| listed("nil None null", it))
        };
        let places = occurrences(file.text, name).filter(is_set).filter(fits).take(MOST_ASSIGNMENTS);
        let targets = places.filter_map(|at| file.node_at(&(at..at + name.len())));
        targets.filter_map(|target| target.ancestry().take(3).find(|it| it.is(Form::Assign))).collect()
    }

    /// A method that is declared apart from its type, by a receiver or in an extension.
    fn method(&self, declaration: Node<'t>, name: &str) -> Option<Node<'t>> {
        let (file, owner) = (declaration.file(), declaration.name()?);
        if file.language.module_manifest.is_none() {
            let heads = self.heads(file, owner);
            let extensions = heads.iter().filter_map(|head| head.ancestry().take(3).find(|it| it.is(Form::Extension)));
            let mut methods = extensions.filter_map(|extension| extension.child(Role::Body)).flat_map(Node::items);
            let apart = || {
                self.heads(file, name).iter().filter_map(|head| head.parent()).find(|it| {
                    enclosing(*it, Form::Extension)
                        .and_then(|it| it.child(Role::Type))
                        .is_some_and(|kind| kind.word() == owner)
                })
            };
            return methods
                .find(|method| method.name() == Some(name))
                .or_else(|| apart().filter(|_| file.language.returns_last));
        }
        let head = format!("{owner}) {name}");
        let siblings = self.library.surroundings(file, name).into_iter().filter_map(|path| self.library.open(path));
        std::iter::once(file).chain(siblings).take_while(|_| self.spend(1)).find_map(|file| {
            let end = occurrences(file.text, &head).next().filter(|_| self.library.has_room())? + head.len();
            file.node_at(&(end - name.len()..end))?.parent().filter(|method| method.is(Form::Function))
        })
    }

    /// The class that `this` is an instance of.
    pub(super) fn this(&self, node: Node<'t>) -> Option<Traced<'t>> {
        let is_owner = |it: &Node| {
            matches!(it.form(), Form::Class | Form::Extension)
                || matches!(it.kind(), "function_expression" | "function_declaration")
        };
        let owner = node.ancestry().take(MOST_DEPTH).find(is_owner)?;
        match owner.form() {
            Form::Extension => self.annotated(owner),
            // Only its namespace hints at what a mixin is mixed into.
            Form::Class if matches!(owner.kind(), "module" | "trait_declaration") => {
                let host = owner
                    .child(Role::Name)
                    .and_then(|name| name.child(Role::Object))
                    .map(|host| vec![Link::Name(host.word().to_owned()), Link::Spread]);
                Some(Traced { shape: owner.child(Role::Body), ..Traced::from_trail(host.unwrap_or_default()) })
            }
            Form::Class => Some(self.declared_type(owner)),
            _ => None,
        }
    }
}

/// What the body of a type or a literal lists, with the parameters that declare members.
pub(super) fn entries(shape: Node<'_>) -> Vec<Node<'_>> {
    let mut entries = shape.items();
    let class = shape.ancestry().take(2).find(|class| class.is(Form::Class));
    let constructors =
        entries.iter().copied().filter(|entry| entry.name().is_some_and(|name| listed(CONSTRUCTORS, name)));
    let lists = class.into_iter().chain(constructors).filter_map(|it| it.child(Role::Parameters));
    let parameters: Vec<_> = lists.flat_map(Node::children).filter(|it| is_promoted(*it)).collect();
    entries.extend(parameters);
    entries
}

/// A parameter of a record, or one of a constructor that says who may see it.
fn is_promoted(parameter: Node) -> bool {
    let is_of_record = || parameter.ancestry().nth(2).is_some_and(|owner| owner.is(Form::Class));
    let is_shown = || identifiers(parameter.text()).any(|word| listed("private protected public readonly", word));
    parameter.is(Form::Parameter) && (is_of_record() || is_shown())
}

fn is_property(function: Node) -> bool {
    function.text().starts_with("get ") || function.decorators().iter().any(|it| it.word().ends_with("property"))
}

/// Ruby's `attr_accessor :name` and its like.
fn makes_attribute(entry: Node, name: &str) -> bool {
    match entry.called() {
        Some("alias_attribute" | "alias_method") => entry.arguments().next().and_then(Node::string) == Some(name),
        Some(maker) => listed(ATTRIBUTE_MAKERS, maker) && entry.arguments().any(|it| it.string() == Some(name)),
        None => false,
    }
}
