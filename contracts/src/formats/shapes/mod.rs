//! The types of APIs.

mod openapi;
mod protobuf;

use datum_core::ContractKind;

use super::{Family, Format, Reader};

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Api,
    watch: &["**/*{openapi,swagger}*.{json,yaml,yml}", "**/{openapi,swagger}/**/*.{json,yaml,yml}", "**/*.proto"],
    formats: &[
        Format { files: "json yaml yml", fits: openapi::fits, reader: Reader::Text(openapi::read) },
        Format { files: "proto", fits: protobuf::fits, reader: Reader::Text(protobuf::read) },
    ],
};

/// Where a file says what made it.
fn header(text: &str) -> &str {
    &text[..text.floor_char_boundary(600)]
}

fn is_in_folder(path: &str, names: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| crate::text::listed(names, folder))
}

/// `user` of `types/user.d.ts`.
fn stem(path: &str) -> &str {
    crate::text::file_name(path).split('.').next().unwrap_or_default()
}
