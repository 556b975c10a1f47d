//! Fields of classes and structs that name their column in an annotation or a tag.

use datum_core::ContractKind;

use super::{Content, Family, Format, ReadError, Reader, accessed};
use crate::schema::MappedField;
use crate::syntax::{File, Form, Node, Role};
use crate::text::{extension, identifiers};

/// For each kind of file: what opens a mapping, and what then comes before the column's name.
const MARKS: &[(&str, &str, &str)] = &[
    ("java", "Column(", "name"),
    ("java", "Column(", "value"),
    ("java", "Column(\"", ""),
    ("cs", "Column(\"", ""),
    ("go", "db:\"", ""),
    ("go", "bun:\"", ""),
    ("go", "pg:\"", ""),
    ("go", "gorm:\"", "column"),
    ("rs", "sqlx(", "rename"),
    ("rs", "diesel(", "column_name"),
    ("rs", "sea_orm(", "column_name"),
];
const LONGEST_FILE: usize = 400 * 1024;
const LONGEST_NAME: usize = 160;

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Db,
    watch: &[
        "**/{model,models,entity,entities,domain,store,storage,persistence}/**/*.{java,cs,go,rs}",
        "**/{model,models,entity,entities,domain,store,storage}.{go,rs}",
    ],
    formats: &[Format { files: "java cs go rs", fits, reader: Reader::Text(read) }],
};

fn marks(path: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    MARKS.iter().filter(move |mark| mark.0 == extension(path)).map(|&(_, opener, key)| (opener, key))
}

fn fits(path: &str, text: &str) -> bool {
    text.len() <= LONGEST_FILE && marks(path).any(|(opener, key)| text.contains(opener) && text.contains(key))
}

/// Such a file declares no contract, so one that does not parse is not worth an error.
fn read(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let file = File::open(path, text);
    let Some(Ok(root)) = file.as_ref().map(File::root) else { return Ok(Vec::new()) };
    let types = root.descendants().filter(|node| matches!(node.form(), Form::Class | Form::Alias));
    let fields: Vec<_> = types.flat_map(mapped_fields).collect();
    Ok(if fields.is_empty() { Vec::new() } else { vec![Content::Mapped(fields)] })
}

fn mapped_fields(class: Node) -> Vec<MappedField> {
    let Some(owner) = class.name().filter(|name| name.len() <= LONGEST_NAME) else { return Vec::new() };
    let components = class.child(Role::Parameters).into_iter().flat_map(Node::children);
    let body = class.child(Role::Body).or_else(|| class.child(Role::Type).filter(|it| it.is(Form::Shape)));
    let members = components.chain(body.into_iter().flat_map(Node::items));
    let mapped = |member: Node| {
        let (name, column) = (member.name()?, column_of(member)?.to_owned());
        let field = if member.is(Form::Function) { accessed(name, &["get", "is"])? } else { name.to_owned() };
        Some(MappedField { owner: owner.to_owned(), field, column })
    };
    members.filter(|member| !member.is(Form::Class)).filter_map(mapped).collect()
}

fn column_of(member: Node<'_>) -> Option<&str> {
    let path = member.file().path;
    // A Go field ends with its tags.
    let tags = member.text().rsplit('`').nth(1).filter(|_| extension(path) == "go");
    let mut texts = tags.into_iter().chain(member.decorators().into_iter().map(Node::text));
    texts.find_map(|text| {
        marks(path).find_map(|(opener, key)| {
            let rest = text.split_once(opener)?.1;
            if key.is_empty() {
                return rest.split(['"', ',']).next().and_then(|name| identifiers(name).next());
            }
            identifiers(rest).skip_while(|word| *word != key).nth(1)
        })
    })
}
