//! JSON schemas as shapes. The parsers bound their depth, and references are not followed here.

use std::collections::{HashMap, HashSet};

use super::document::Value;
use crate::api::shapes::{Dialect, ENUM, Field, OBJECT, Shape, Standing, inline_name};
use crate::formats::shapes::stem;
use crate::text::listed;

const COMBINERS: [&str; 3] = ["allOf", "oneOf", "anyOf"];
/// The steps of a reference that name nothing.
const STRUCTURE: &str = "components schemas definitions $defs properties items";
/// Every name inside a shape repeats its name, so nothing is read inside one with a longer name.
const LONGEST_NAME: usize = 256;

pub(super) struct Schemas {
    title: String,
    shapes: Vec<Shape>,
    bodies: HashMap<String, Option<String>>,
}

/// A schema where it is used.
#[derive(Default)]
struct Type {
    kind: String,
    target: Option<String>,
    is_nullable: bool,
}

pub(super) fn is_schema(value: &Value) -> bool {
    value.has("properties") || !value.get("enum").items().is_empty() || alternatives(value).next().is_some()
}

impl Schemas {
    pub fn new(title: &str) -> Self {
        Self { title: title.chars().take(LONGEST_NAME).collect(), shapes: Vec::new(), bodies: HashMap::new() }
    }

    pub fn finish(self) -> Vec<Shape> {
        self.shapes
    }

    pub fn declare(&mut self, name: &str, schema: &Value) {
        let is_elsewhere = reference(schema).is_some_and(|target| target == name);
        self.shape(&name.replace(" /", "/"), schema, if is_elsewhere { Standing::Opaque } else { Standing::Public });
    }

    /// The shape that a body leads to. One that is written in place gets `name`.
    pub fn body(&mut self, name: &str, schema: &Value) -> Option<String> {
        if !self.bodies.contains_key(name) {
            let target = self.type_of(name, schema).target;
            self.bodies.insert(name.to_owned(), target);
        }
        self.bodies[name].clone()
    }

    fn shape(&mut self, name: &str, schema: &Value, standing: Standing) {
        let kind = if schema.has("enum") { ENUM } else { OBJECT };
        let mut shape = Shape { package: self.title.clone(), standing, ..Shape::new(Dialect::OpenApi, name, kind) };
        if name.len() <= LONGEST_NAME {
            let holders = std::iter::once(schema).chain(schema.get("allOf").items());
            self.fill(&mut shape, schema, &holders.flat_map(|it| it.get("required").texts()).collect());
        }
        self.shapes.push(shape);
    }

    fn fill(&mut self, shape: &mut Shape, schema: &Value, required: &HashSet<&str>) {
        shape.bases.extend(reference(schema));
        schema.get("enum").texts().filter(|value| !value.is_empty()).for_each(|it| shape.add(Field::enum_value(it)));
        for (name, property) in schema.get("properties").entries() {
            let Type { kind, target, is_nullable } = self.type_of(&inline_name(&shape.name, name), property);
            let is_deprecated = property.get("deprecated").is_true();
            let note = property.get("description").text().filter(|_| is_deprecated).map(str::to_owned);
            let field = Field::new(name, &kind, required.contains(name) && !is_nullable);
            shape.add(Field { target, is_deprecated, note, ..field });
        }
        // A list stands for its elements.
        for inner in alternatives(schema).chain(schema.has("items").then(|| schema.get("items"))) {
            self.fill(shape, inner, required);
        }
    }

    fn type_of(&mut self, name: &str, schema: &Value) -> Type {
        let is_null = |schema: &Value| schema.get("type").texts().any(|kind| kind == "null");
        let is_marked = ["nullable", "x-nullable"].iter().any(|key| schema.get(key).is_true());
        let (nulls, others): (Vec<_>, Vec<_>) =
            alternatives(schema).partition(|it| it.get("type").text() == Some("null"));
        let is_nullable = is_marked || is_null(schema) || !nulls.is_empty();
        let written: Vec<_> = schema.get("type").texts().filter(|kind| *kind != "null").collect();
        let has_shape = |schema: &&Value| is_schema(schema) || schema.has("$ref");
        let found = match (reference(schema), &others[..]) {
            (Some(target), _) => Type { kind: target.clone(), target: Some(target), is_nullable },
            (_, [only]) if !schema.has("properties") => self.type_of(name, only),
            _ if schema.has("properties") || schema.has("enum") || others.iter().any(has_shape) => {
                self.shape(name, schema, Standing::Inline);
                Type {
                    kind: written.first().unwrap_or(&OBJECT).to_string(),
                    target: Some(name.to_owned()),
                    is_nullable,
                }
            }
            (_, [_, ..]) => {
                let mut kinds: Vec<_> = others.iter().map(|other| self.type_of(name, other).kind).collect();
                kinds.sort();
                Type { kind: kinds.join(" | "), ..Type::default() }
            }
            _ if schema.has("items") => self.collection("array", name, schema.get("items")),
            _ if matches!(schema.get("additionalProperties"), Value::Map(_)) => {
                self.collection("map", name, schema.get("additionalProperties"))
            }
            _ => {
                let format = schema.get("format").text().map(|format| format!(" ({format})")).unwrap_or_default();
                let kind = if written.is_empty() { "any".to_owned() } else { written.join(" | ") + &format };
                Type { kind, ..Type::default() }
            }
        };
        Type { is_nullable: is_nullable || found.is_nullable, ..found }
    }

    fn collection(&mut self, word: &str, name: &str, element: &Value) -> Type {
        let element = self.type_of(name, element);
        Type { kind: format!("{word} of {}", element.kind), target: element.target, is_nullable: false }
    }
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    COMBINERS.iter().flat_map(|key| schema.get(key).items())
}

/// The name of the shape that a `$ref` leads to, in this file or another.
fn reference(schema: &Value) -> Option<String> {
    let written = schema.get("$ref").text()?;
    let (file, pointer) = written.split_once('#').unwrap_or((written, ""));
    let mut steps: Vec<_> = pointer.split('/').filter(|step| !step.is_empty()).collect();
    let last = steps.pop().unwrap_or(stem(file));
    let is_inner = steps.last() == Some(&"properties");
    let owners = steps.into_iter().filter(|step| is_inner && !listed(STRUCTURE, step));
    let name = owners.chain([last]).collect::<Vec<_>>().join("_");
    Some(name.replace("%20", " ").replace("~1", "/").replace(" /", "/"))
}
