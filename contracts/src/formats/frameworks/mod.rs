//! Models and migrations of Django, SQLAlchemy and Rails.

mod django;
mod python;
mod rails;
mod remarks;
mod sqlalchemy;
mod walk;

use datum_core::ContractKind;

use super::{Family, Format, ReadError, Reader};
use crate::syntax::Node;

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Db,
    watch: &[
        "**/{migration,migrations,migrate,versions,schema,models,entities}/**/*.py",
        "**/{model,models,schema,entities}.py",
        "**/*_{model,models}.py",
        "**/{migration,migrations,migrate,models,*_migrate}/**/*.rb",
        "**/{schema,*_schema}.rb",
    ],
    formats: &[
        Format { files: "py", fits: python::fits, reader: Reader::Code(python::read) },
        Format { files: "py", fits: django::migrations::fits, reader: Reader::Code(django::migrations::read) },
        Format { files: "py", fits: sqlalchemy::alembic::fits, reader: Reader::Code(sqlalchemy::alembic::read) },
        Format { files: "rb", fits: rails::migrations::fits, reader: Reader::Code(rails::migrations::read) },
        // Rails empties its dump before it writes the next.
        Format {
            files: "rb",
            fits: |path, _| path.ends_with("schema.rb"),
            reader: Reader::Text(|_, text| ReadError::unless_filled(text).map(|()| Vec::new())),
        },
        Format { files: "rb", fits: rails::models::fits, reader: Reader::Code(rails::models::read) },
    ],
};

fn has_any(text: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| text.contains(mark))
}

/// The value of an option that is a literal truth value.
fn flag(value: Option<Node>) -> Option<bool> {
    value?.text().to_ascii_lowercase().parse().ok()
}

/// `char(80)`, or the bare type if its size is not a number.
fn sized(kind: &str, size: Option<Node>) -> String {
    match size.filter(|size| size.kind() == "integer") {
        Some(size) => format!("{kind}({})", size.text()),
        None => kind.to_owned(),
    }
}
