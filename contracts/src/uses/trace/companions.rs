//! Classes that are about a model without being it: forms, serialisers, admins, views, factories and policies.

use super::{Traced, Tracer, enclosing};
use crate::names::words;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;
use crate::uses::frameworks::{COMPANIONS, MODEL_SETTINGS, SUBJECT_NAMES};
use crate::uses::site::Link;

impl<'t> Tracer<'t> {
    /// The model that a class is about, or else the class itself.
    pub(super) fn subject_of(&self, class: Node<'t>) -> Traced<'t> {
        self.companion_of(class).unwrap_or_else(|| self.declared_type(host(class)))
    }

    /// What a companion calls its model: the `obj` of an admin's method, or the `self.object` of a view.
    pub(super) fn subject_named(&self, name: Node<'t>) -> Option<Traced<'t>> {
        self.companion_of(enclosing(name, Form::Class).filter(|_| listed(SUBJECT_NAMES, name.word()))?)
    }

    /// Whether a companion declares a field of this name itself, so that listing it asks nothing of the model.
    pub(super) fn is_own_field(&self, string: Node<'t>, name: &str) -> bool {
        let class = enclosing(string, Form::Class).filter(|_| enclosing(string, Form::Function).is_none()).map(host);
        class.is_some_and(|class| {
            self.companion_of(class).is_some() && self.entry(&self.declared_type(class), name).is_some()
        })
    }

    pub(super) fn companion_of(&self, class: Node<'t>) -> Option<Traced<'t>> {
        let named = |class: Node<'t>| {
            let body = class.child(Role::Body)?;
            let setting =
                MODEL_SETTINGS.split(' ').find_map(|setting| self.own_entry(body, setting)?.child(Role::Value));
            let registration = || class.decorators().into_iter().find(|it| it.called() == Some("register"));
            setting.or_else(|| registration()?.arguments().next())
        };
        let meta = || named(self.own_entry(class.child(Role::Body)?, "Meta")?);
        let Some(model) = named(class).or_else(meta).or_else(|| named(host(class))) else {
            let name = words(host(class).name()?);
            let (_, noun) = name.split_last().filter(|(last, noun)| listed(COMPANIONS, last) && !noun.is_empty())?;
            return Some(Traced::from_link(Link::Name(noun.join("_"))));
        };
        let named = if model.is(Form::Text) { self.of_type(model) } else { self.value(model) };
        // A view may name only its form or its serialiser.
        let helper = named.shape.and_then(Node::parent).filter(|it| it.is(Form::Class) && *it != class);
        let is_helper =
            |it: &Node| it.name().is_some_and(|name| name.ends_with("Form") || name.ends_with("Serializer"));
        Some(helper.filter(is_helper).map_or(named, |helper| self.deeper(|| self.companion_of(helper))))
    }
}

/// The class that a `Meta` is in, or else the class itself.
fn host(class: Node<'_>) -> Node<'_> {
    enclosing(class, Form::Class).filter(|_| class.name() == Some("Meta")).unwrap_or(class)
}
