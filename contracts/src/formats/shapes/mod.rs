//! The types of APIs.

mod exported;
mod graphql;
mod openapi;
mod protobuf;

use datum_core::ContractKind;

use super::{Family, Format, Reader};
use crate::api::shapes::GRAPHQL_FILES;
use crate::text::{file_name, listed};

const TEST_FOLDERS: &str = "test tests __tests__ __mocks__ mocks spec e2e";
const TEST_ENDINGS: &str = ".test .spec .stories .test-d _test _tests _spec Test Tests";
const SOURCE_FILES: &str = "ts mts cts tsx js mjs cjs py go rs java cs php rb";

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Api,
    watch: &[
        "**/*{openapi,swagger}*.{json,yaml,yml}",
        "**/{api,apis,oas,apidoc,apidocs,apispec}.{json,yaml,yml}",
        "**/*{.,_,-}{api,oas}.{json,yaml,yml}",
        "**/{api,oas}{.,_,-}*.{json,yaml,yml}",
        "**/{openapi,swagger,schemas}/**/*.{json,yaml,yml}",
        "**/*.{proto,graphql,graphqls,gql}",
        "**/{typedefs,type-defs}.{ts,js}",
        "**/{type,types,model,models,entity,entities,schema,schemas,routes}/**/*.{ts,mts,tsx,js,mjs,py,go,rs,java,cs,php,rb}",
        "**/{type,types,model,models,entity,entities,schema,schemas,routes}.{ts,d.ts,mts,tsx,js,mjs,py,go,rs,java,cs,php,rb}",
        "**/*.{controller,type,types,model,entity,schema,dto}.ts",
    ],
    formats: &[
        Format { files: "json yaml yml", fits: openapi::fits, reader: Reader::Text(openapi::read) },
        Format { files: "proto", fits: protobuf::fits, reader: Reader::Text(protobuf::read) },
        Format { files: GRAPHQL_FILES, fits: graphql::fits, reader: Reader::Text(graphql::read) },
        Format { files: "ts mts js mjs cjs py", fits: graphql::fits_code, reader: Reader::Text(graphql::read_code) },
        Format { files: SOURCE_FILES, fits: exported::fits, reader: Reader::Text(exported::read) },
    ],
};

fn is_test(path: &str) -> bool {
    let name = file_name(path).rsplit_once('.').map_or("", |(name, _)| name);
    is_in_folder(path, TEST_FOLDERS)
        || name.starts_with("test_")
        || listed("test tests conftest", name)
        || TEST_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

fn is_in_folder(path: &str, names: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| listed(names, folder))
}

/// `user` of `types/user.d.ts`.
fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}
