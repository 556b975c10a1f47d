//! Says what a hit is, and where the value that owns it comes from. Knows no language.

mod bindings;
mod calls;
mod companions;
mod declarations;
mod destinations;
mod members;
mod namespaces;
mod sites;
mod strings;
mod types;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::project::{Library, Module};
use super::site::{Link, Site, Trail};
use crate::syntax::{File, Form, Node};

/// How deep a trail may recurse, and how many nodes the trails of one hit may look at.
const MOST_DEPTH: usize = 64;
const MOST_WORK: usize = 8000;
/// Once a file has cost this much, its remaining hits are read without a grammar.
const MOST_WORK_IN_FILE: usize = 40 * MOST_WORK;
const MOST_SIBLINGS: usize = 64;

/// Builds the trails of each hit, within a budget.
pub(super) struct Tracer<'t> {
    library: Library<'t>,
    depth: Cell<usize>,
    work: Cell<usize>,
    spent: Cell<usize>,
    /// Also holds what is being traced, so that a cycle ends with nothing known.
    traced: RefCell<HashMap<(Place, Question), Traced<'t>>>,
    /// By a file's path and a name.
    heads: RefCell<HashMap<(&'t str, String), Heads<'t>>>,
}

type Heads<'t> = Rc<[Node<'t>]>;

/// A node's file and range.
type Place = (*const u8, Range<usize>, &'static str);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Value,
    Type,
    Received,
    Returned,
}

/// What is known of a value or a type.
#[derive(Clone, Default)]
struct Traced<'t> {
    trail: Trail,
    /// The literal, or the body of the type, that lists its members.
    shape: Option<Node<'t>>,
    /// The other types that it is at the same time.
    also: Vec<Traced<'t>>,
    /// What the parameter of its generic type stands for.
    argument: Option<Rc<Traced<'t>>>,
    /// It is such a parameter.
    is_parameter: bool,
    /// The query that returned it, which may give columns other names.
    query: Option<Node<'t>>,
    function: Option<Node<'t>>,
    module: Option<(&'t File<'t>, String, Module<'t>)>,
}

impl<'t> Traced<'t> {
    fn from_link(link: Link) -> Self {
        Self::from_trail(vec![link])
    }

    fn from_trail(trail: Trail) -> Self {
        Self { trail, ..Self::default() }
    }

    fn then(mut self, link: Link) -> Self {
        self.trail.push(link);
        self
    }

    fn is_known(&self) -> bool {
        !self.trail.is_empty() || self.shape.is_some() || self.is_parameter || self.function.is_some()
    }

    fn known(self) -> Option<Self> {
        Some(self).filter(Self::is_known)
    }

    /// With `argument` in the place of a generic type's parameter.
    fn given(self, argument: Option<&Rc<Self>>) -> Self {
        match argument {
            Some(argument) if self.is_parameter => Self::clone(argument),
            Some(_) => Self { argument: self.argument.map(|own| Rc::new(Self::clone(&own).given(argument))), ..self },
            None => self,
        }
    }
}

impl<'t> Tracer<'t> {
    pub fn new(library: Library<'t>) -> Self {
        let (depth, work, spent, traced, heads) = Default::default();
        Self { library, depth, work, spent, traced, heads }
    }

    /// The sites of the first of `hits` and of those that share its string. `None` if the code cannot be read.
    pub fn sites(&self, hits: &[Range<usize>]) -> Option<Vec<Site>> {
        let hit = hits.first().filter(|_| self.spent.get() < MOST_WORK_IN_FILE)?;
        let node = self.library.subject.node_at(hit)?;
        let mut sites = match node.form() {
            Form::Text => self.string_sites(node, hits),
            _ => vec![self.site(node, hit).unwrap_or(Site::Inert("it is no property, key or string"))],
        };
        let is_cut_short = self.settle();
        if let Some(Site::Member(member)) = sites.last_mut() {
            member.is_guess |= is_cut_short;
        }
        Some(sites)
    }

    /// Closes the account of one hit, and says whether it ran out.
    fn settle(&self) -> bool {
        let work = self.work.take();
        self.spent.set(self.spent.get() + work);
        if work >= MOST_WORK {
            self.traced.borrow_mut().clear();
        }
        work >= MOST_WORK
    }

    fn spend(&self, work: usize) -> bool {
        self.work.set(self.work.get() + work);
        self.work.get() < MOST_WORK
    }

    /// Runs one level of a recursion, or gives up with nothing known.
    fn deeper<T: Default>(&self, step: impl FnOnce() -> Option<T>) -> T {
        if self.depth.get() == MOST_DEPTH || !self.spend(8) {
            return T::default();
        }
        self.depth.set(self.depth.get() + 1);
        let result = step();
        self.depth.set(self.depth.get() - 1);
        result.unwrap_or_default()
    }

    /// As [`Self::deeper`], answering each question about a node once.
    fn once(&self, node: Node<'t>, question: Question, step: impl FnOnce() -> Option<Traced<'t>>) -> Traced<'t> {
        let key = ((node.file().text.as_ptr(), node.range(), node.kind()), question);
        if let Some(known) = self.traced.borrow().get(&key) {
            self.spend(1 + known.trail.len());
            return known.clone();
        }
        self.traced.borrow_mut().insert(key.clone(), Traced::default());
        let traced = self.deeper(step);
        self.traced.borrow_mut().insert(key, traced.clone());
        traced
    }
}

/// The nearest ancestor of this form.
fn enclosing(node: Node<'_>, form: Form) -> Option<Node<'_>> {
    node.ancestry().skip(1).take(4 * MOST_DEPTH).find(|outer| outer.is(form))
}
