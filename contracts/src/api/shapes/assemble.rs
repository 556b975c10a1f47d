//! Gathers declarations into entities, names them, and follows their bases and targets.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::{Dialect, Entity, Part, Shape, Shapes, Slot, Standing};
use crate::names::unqualified;
use crate::syntax::Language;
use crate::text::{extension, file_name, folder};

/// These bound the work of inheritance. A base beyond them counts as unknown.
const MOST_ANCESTORS: usize = 64;
const MOST_GENERATIONS: usize = 8;
const MOST_INHERITED: usize = 500_000;

/// The declarations of one name in one package.
struct Group<'a> {
    declarations: Vec<(&'a str, &'a Shape)>,
    /// `None` if it is no contract.
    id: Option<Arc<str>>,
    /// It is known to extend a shape.
    has_parent: bool,
}

struct Index<'a> {
    /// By name, then by package.
    groups: HashMap<(Dialect, &'a str), BTreeMap<&'a str, Group<'a>>>,
    inherited: Cell<usize>,
}

impl Shapes {
    pub fn assemble(files: &[(&str, &[Shape])]) -> Self {
        let (mut shapes, mut index) = (Self::default(), Index { groups: HashMap::new(), inherited: Cell::new(0) });
        for &(path, declared) in files {
            let opaque = shapes.files.entry(path.to_owned()).or_default();
            for shape in declared {
                if shape.standing == Standing::Opaque {
                    opaque.insert(shape.name.clone());
                    continue;
                }
                let packages = index.groups.entry((shape.dialect, &shape.name)).or_default();
                let group = packages.entry(&shape.package).or_insert(Group {
                    declarations: Vec::new(),
                    id: None,
                    has_parent: false,
                });
                group.declarations.push((path, shape));
            }
        }
        index.find_parents();
        index.give_ids();
        for (&(dialect, name), packages) in &index.groups {
            let entities: Vec<_> = packages.values().filter_map(|group| index.entity(group)).collect();
            if !entities.is_empty() {
                shapes.entities.insert((dialect, name.to_owned()), entities);
            }
        }
        shapes
    }
}

impl<'a> Group<'a> {
    fn lead(&self) -> (&'a str, &'a Shape) {
        self.declarations[0]
    }

    fn is_contract(&self) -> bool {
        match self.lead().1 {
            // A GraphQL type may be extended here and declared by another service.
            Shape { standing: Standing::Extension, dialect, .. } => *dialect == Dialect::GraphQl,
            Shape { standing: Standing::Heir, .. } => self.has_parent,
            shape => shape.standing != Standing::Private,
        }
    }
}

impl<'a> Index<'a> {
    /// Settles, one generation at a time, which heirs are contracts.
    fn find_parents(&mut self) {
        for _ in 0..MOST_GENERATIONS {
            let is_orphan = |group: &Group| group.lead().1.standing == Standing::Heir && !group.has_parent;
            let orphans = self.groups.values().flat_map(BTreeMap::values).filter(|group| is_orphan(group));
            let has_parent = |&(path, shape): &(&str, &'a Shape)| {
                shape.bases.iter().filter_map(|name| self.find(path, shape, name)).any(|base| !is_orphan(base))
            };
            let found: Vec<_> = orphans.map(Group::lead).filter(has_parent).collect();
            if found.is_empty() {
                return;
            }
            for (_, shape) in found {
                let packages = self.groups.get_mut(&(shape.dialect, &*shape.name));
                packages.and_then(|all| all.get_mut(&*shape.package)).into_iter().for_each(|it| it.has_parent = true);
            }
        }
    }

    fn give_ids(&mut self) {
        // For each name: the first dialect to use it, and how many of that dialect's packages do.
        let mut claims: HashMap<&str, (Dialect, usize)> = HashMap::new();
        for (&(dialect, name), packages) in &mut self.groups {
            for group in packages.values_mut() {
                // A copy that is published with the documentation is the likeliest to lag.
                let rank = |&(path, shape): &(&str, &Shape)| {
                    (
                        shape.standing == Standing::Extension,
                        shape.standing == Standing::Private,
                        path.starts_with("doc"),
                    )
                };
                group.declarations.sort_by_key(rank);
            }
            let claim = (dialect, packages.values().filter(|group| group.is_contract()).count());
            claims.entry(name).and_modify(|first| *first = claim.min(*first)).or_insert(claim);
        }
        for (&(dialect, name), packages) in &mut self.groups {
            // Whether there is an `api.Query` tells if there is a GraphQL schema.
            let is_plain = claims[name] == (dialect, 1) && (name != "Query" || dialect != Dialect::Code);
            for (package, group) in packages.iter_mut().filter(|(_, group)| group.is_contract()) {
                let path = group.lead().0;
                let id = match dialect {
                    _ if is_plain => name.to_owned(),
                    Dialect::Protobuf if !package.is_empty() => format!("{package}.{name}"),
                    _ => format!("{}{name}", path.strip_suffix(extension(path)).unwrap_or(path)),
                };
                group.id = Some(id.into());
            }
        }
    }

    fn entity(&self, group: &Group<'a>) -> Option<Entity> {
        let (id, (_, lead)) = (group.id.as_ref()?, group.lead());
        let mut files: Vec<(&str, Vec<&Shape>)> = Vec::new();
        let mut places = HashMap::new();
        for &(path, shape) in &group.declarations {
            let at = *places.entry(path).or_insert(files.len());
            files.extend((at == files.len()).then_some((path, Vec::new())));
            files[at].1.push(shape);
        }
        Some(Entity {
            id: id.to_string(),
            name: lead.name.clone(),
            dialect: lead.dialect,
            package: lead.package.clone(),
            standing: lead.standing,
            value: lead.value.clone(),
            signature: lead.signature.clone(),
            arguments_of: lead.arguments_of.clone(),
            parts: files.into_iter().map(|(path, shapes)| self.part(group, path, shapes)).collect(),
        })
    }

    fn part(&self, group: &Group<'a>, path: &'a str, own: Vec<&'a Shape>) -> Part {
        let reserved = own.iter().flat_map(|shape| shape.reserved.iter().cloned()).collect();
        let mut part = Part { path: path.to_owned(), reserved, ..Part::default() };
        let mut pending: Vec<_> = own.into_iter().map(|shape| (path, shape)).collect();
        let (mut ancestors, mut names, mut next) = (vec![group], HashSet::new(), 0);
        while let Some(&(file, shape)) = pending.get(next) {
            next += 1;
            part.hidden.extend(shape.hidden.iter().cloned());
            let origin = (file != path).then(|| Arc::<str>::from(file));
            for field in shape.fields.iter().filter(|field| names.insert(field.name.as_str())) {
                let target = field.target.as_ref().and_then(|name| self.find(file, shape, name)?.id.clone());
                part.slots.push(Slot { field: field.clone(), target, origin: origin.clone() });
            }
            for name in &shape.bases {
                let has_room = ancestors.len() < MOST_ANCESTORS && self.inherited.get() < MOST_INHERITED;
                // `type Cart = z.infer<typeof Cart>`, where the value is not understood.
                let is_itself =
                    |base: &Group| matches!(base.declarations[..], [(_, only)] if std::ptr::eq(only, shape));
                match self.find(file, shape, name).filter(|base| has_room && !is_itself(base)) {
                    Some(base) if ancestors.iter().any(|seen| std::ptr::eq(*seen, base)) => {}
                    Some(base) => {
                        ancestors.push(base);
                        // One copy of a specification does not inherit from another.
                        let is_copy = shape.dialect == Dialect::OpenApi
                            && base.declarations.iter().any(|&(other, _)| other == file);
                        let taken = base.declarations.iter().filter(|&&(other, _)| !is_copy || other == file);
                        let work: usize = base
                            .declarations
                            .iter()
                            .map(|(_, it)| 1 + it.fields.len() + it.bases.len() + it.hidden.len())
                            .sum();
                        self.inherited.set(self.inherited.get() + work);
                        pending.extend(taken);
                    }
                    None => drop(part.unknown_bases.insert(name.clone())),
                }
            }
        }
        part
    }

    /// What `name` means where `from` is declared.
    fn find(&self, path: &str, from: &Shape, name: &'a str) -> Option<&Group<'a>> {
        let packages = |name: &'a str| self.groups.get(&(from.dialect, name));
        let nearest = |name: &'a str| {
            let packages = packages(name)?;
            packages.get(from.package.as_str()).or_else(|| {
                let is_in_reach = |group: &&Group| {
                    group.is_contract() && (from.dialect != Dialect::Code || language(group.lead().0) == language(path))
                };
                let mut others = packages.values().take(MOST_ANCESTORS).filter(is_in_reach);
                others.next().filter(|_| others.next().is_none())
            })
        };
        match from.dialect {
            // The reader has put what its own file declares in full, so what is left starts with a package or none.
            Dialect::Protobuf => {
                let qualified = name.match_indices('.').find_map(|(at, _)| {
                    let (written, packages) = (&name[..at], packages(&name[at + 1..])?);
                    packages.iter().find(|(package, _)| package.ends_with(written)).map(|(_, group)| group)
                });
                packages(name).and_then(|all| all.get(from.package.as_str())).or(qualified).or_else(|| nearest(name))
            }
            Dialect::Code if name.contains('.') => {
                let module = unqualified(name.rsplit_once('.')?.0);
                packages(unqualified(name))?.values().take(MOST_ANCESTORS).find(|group| {
                    let path = group.lead().0;
                    file_name(folder(path)) == module || file_name(path).split('.').next() == Some(module)
                })
            }
            _ => nearest(name),
        }
    }
}

fn language(path: &str) -> Option<&'static str> {
    Some(Language::of(path)?.name)
}
