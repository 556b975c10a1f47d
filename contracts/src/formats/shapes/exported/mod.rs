//! The types and functions that a source file offers to others.

mod conventions;
mod hollow;
mod members;
mod types;
mod validators;

use std::collections::HashSet;

use self::conventions::{is_called_by_framework, is_generated, is_public, is_read_elsewhere};
use self::types::{Signature, path_of};
use super::{is_in_folder, is_test};
use crate::api::shapes::{Dialect, ENUM, OBJECT, Shape, Standing};
use crate::formats::{Content, ReadError};
use crate::syntax::{File, Form, Language, Node, Role};
use crate::text::{extension, folder, identifiers, listed};

/// For each language, words of which a file that offers anything has one.
const SIGNS: &[(&str, &[&str])] = &[
    ("typescript", &["export ", "declare "]),
    ("python", &["class ", "def "]),
    ("go", &["type ", "func "]),
    ("rust", &["pub"]),
    ("java", &["public "]),
    ("c#", &["public ", "internal "]),
    ("php", &["class ", "interface ", "enum "]),
    ("ruby", &["attr_", " const :", " prop :"]),
];
/// Files with one of these hold an ORM's models, or are in a dialect that the grammars do not know.
const NOT_OURS: &[&str] = &[
    "drizzle-orm/",
    "Illuminate\\Database",
    "Illuminate\\Foundation",
    "< ApplicationRecord",
    "ActiveRecord::",
    "@flow",
];
/// All the source files below these are watched.
const WATCHED_FOLDERS: &str = "type types model models entity entities schema schemas routes";
const OTHER_FOLDERS: &str = "migrations migrate versions templates";
const NAMESPACES: &str = "file_scoped_namespace_declaration namespace_declaration namespace_definition module";
/// Every name inside a shape repeats its name, so this also bounds how deep they go.
const LONGEST_NAME: usize = 160;
const LONGEST_FILE: usize = 400 * 1024;
const LONGEST_LINE: usize = 8 * 1024;

pub(super) fn fits(path: &str, text: &str) -> bool {
    let Some(language) = Language::of(path) else { return false };
    // What a page exports is for its framework.
    let is_page = extension(path) == "tsx" && is_in_folder(path, "routes");
    SIGNS.iter().any(|(name, signs)| *name == language.name && signs.iter().any(|sign| text.contains(sign)))
        && text.len() <= LONGEST_FILE
        && !(is_page || is_test(path) || is_generated(path, text) || is_in_folder(path, OTHER_FOLDERS))
        && !path.starts_with('.')
        && !path.contains("/.")
        && !NOT_OURS.iter().any(|mark| text.contains(mark))
        && text.lines().all(|line| line.len() <= LONGEST_LINE)
}

pub(super) fn read(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let Some(whole) = File::open(path, text) else { return Ok(Vec::new()) };
    let outline = hollow::hollowed(&whole);
    let outline = File::new(whole.language, path, &outline);
    let root = outline.root().or_else(|_| whole.root()).map_err(|at| ReadError::unparsed(text, at))?;
    Ok(vec![Content::Shapes(Exports::of(root))])
}

struct Exports<'a> {
    package: &'a str,
    /// That of what the file offers.
    standing: Standing,
    /// The names in `export { .. }`.
    listed: HashSet<&'a str>,
    shapes: Vec<Shape>,
}

impl<'a> Exports<'a> {
    fn of(root: Node<'a>) -> Vec<Shape> {
        let (path, shares_folder) = (root.file().path, root.language().shares_folder);
        let can_hide = shares_folder && !is_in_folder(path, WATCHED_FOLDERS);
        let mut pending = root.items();
        let clauses = pending.iter().filter(|item| item.kind() == "export_clause");
        let mut exports = Self {
            package: if shares_folder { folder(path) } else { path },
            standing: if can_hide { Standing::Movable } else { Standing::Public },
            listed: clauses.flat_map(|clause| identifiers(clause.text())).collect(),
            shapes: Vec::new(),
        };
        let mut at = 0;
        while let Some(&item) = pending.get(at) {
            at += 1;
            if listed(NAMESPACES, item.kind()) && root.language().name != "typescript" {
                pending.extend(item.child(Role::Body).unwrap_or(item).items());
            } else {
                exports.declare(item);
            }
        }
        // What a module imports, others can import from it.
        let imports = root.file().imports().iter().filter(|_| !shares_folder);
        let names = imports.map(|import| import.local.clone().unwrap_or_else(|| format!("*{}", import.module)));
        for name in names.chain(exports.listed.clone().into_iter().map(str::to_owned)) {
            exports.mention(&name);
        }
        exports.shapes
    }

    fn declare(&mut self, item: Node<'a>) {
        if let Some(owner) = extended(item) {
            let mut shape = self.shape(owner, OBJECT, Standing::Extension);
            let methods =
                if item.is(Form::Extension) { item.child(Role::Body).map(Node::items) } else { Some(vec![item]) };
            methods.into_iter().flatten().for_each(|method| self.member(&mut shape, method));
            return self.shapes.extend((self.standing == Standing::Public).then_some(shape));
        }
        let Some(name) = item.name().filter(|name| name.len() <= LONGEST_NAME) else { return };
        let is_offered = self.listed.contains(name) || is_public(item, true);
        let standing = if is_offered { self.standing } else { Standing::Private };
        let mut shape = self.shape(name, if item.is(Form::Enum) { ENUM } else { OBJECT }, standing);
        let value = item.child(Role::Value).filter(|_| item.is(Form::Let));
        let function = Some(value.unwrap_or(item)).filter(|it| it.is(Form::Function));
        let is_understood = match (item.form(), function) {
            (_, Some(function)) if is_offered && !is_called_by_framework(item) => {
                let Signature { shown, essence } = Signature::of(function);
                (shape.value, shape.signature) = (shown, Some(essence));
                true
            }
            (Form::Class | Form::Enum, _) => !is_read_elsewhere(item) && self.class(&mut shape, item),
            (Form::Alias, _) => item.child(Role::Type).map(|aliased| self.alias(&mut shape, aliased)).is_some(),
            _ => value.is_some_and(|value| self.validator(&mut shape, value)),
        };
        if !is_understood || !is_offered || shape.standing == Standing::Heir {
            self.mention(name);
        }
        self.shapes.extend(is_understood.then_some(shape));
    }

    fn shape(&self, name: &str, kind: &str, standing: Standing) -> Shape {
        Shape { package: self.package.to_owned(), standing, ..Shape::new(Dialect::Code, name, kind) }
    }

    fn mention(&mut self, name: &str) {
        self.shapes.push(Shape { standing: Standing::Opaque, ..Shape::new(Dialect::Code, name, "") });
    }

    /// Adds a shape that a member of `owner` declares in place, and gives its name.
    fn inline(&mut self, owner: &Shape, member: &str, fill: impl FnOnce(&mut Self, &mut Shape)) -> Option<String> {
        let name = Some(crate::api::shapes::inline_name(&owner.name, member)).filter(|it| it.len() <= LONGEST_NAME)?;
        let standing = if owner.standing == Standing::Private { Standing::Private } else { Standing::Inline };
        let mut shape = self.shape(&name, OBJECT, standing);
        fill(self, &mut shape);
        self.shapes.push(shape);
        Some(name)
    }
}

/// The type to which a method or a block of methods belongs, unless a trait dictates them.
fn extended(item: Node<'_>) -> Option<&str> {
    let owner = match item.child(Role::Receiver) {
        Some(receiver) => receiver.first()?.child(Role::Type)?,
        None if item.is(Form::Extension) => item
            .child(Role::Type)
            .filter(|owner| !item.text()[..owner.range().start - item.range().start].contains("for "))?,
        None => return None,
    };
    Some(owner.word()).filter(|_| path_of(owner).is_some())
}
