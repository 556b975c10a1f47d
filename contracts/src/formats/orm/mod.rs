//! Schemas and migrations of ORMs.

mod classes;
mod diesel;
mod drizzle;
mod eloquent;
mod migration;
mod prisma;
mod typeorm;
mod values;

use datum_core::ContractKind;
pub(super) use migration::sql_strings;

use super::{Family, Format, ReadError, Reader, always};
use crate::text::file_name;

const SCRIPTS: &str = "ts mts cts js mjs cjs";

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Db,
    watch: &[
        "**/*.prisma",
        "**/{migration,migrations,migrate}/**/*.{ts,mts,cts,js,mjs,cjs,py,go,rs,rb,php,java,cs}",
        "**/*{migration,migrations,migrate,migrator}.{ts,mts,cts,js,mjs,cjs,py,go,rs,rb,php,java,cs}",
        "**/{drizzle,schema,schemas,model,models,entity,entities}/**/*.{ts,mts,js,mjs}",
        "**/{schema,schemas,models,entities,tables}.{ts,mts,js,mjs}",
        "**/*{.,_,-}{schema,entity,model,table,sql}.{ts,mts,js,mjs}",
        "**/{schema,*_schema}.rs",
        "**/schema/**/*.rs",
        "**/models/**/*.php",
    ],
    formats: &[
        Format { files: "prisma", fits: always, reader: Reader::Text(prisma::read) },
        Format { files: "php", fits: eloquent::fits, reader: Reader::Code(eloquent::read) },
        Format { files: "rs", fits: diesel::fits, reader: Reader::Text(diesel::read) },
        Format { files: SCRIPTS, fits: drizzle::fits, reader: Reader::Code(drizzle::read) },
        Format { files: SCRIPTS, fits: typeorm::fits, reader: Reader::Code(typeorm::read) },
        Format {
            files: "ts mts cts js mjs cjs py go rs rb php java cs",
            fits: migration::fits,
            reader: Reader::Code(migration::read),
        },
        Format {
            files: "ts js rs",
            fits: |path, _| file_name(path).contains("schema.") || path.contains(".entity."),
            reader: Reader::Text(|_, text| ReadError::unless_filled(text).map(|()| Vec::new())),
        },
    ],
};
