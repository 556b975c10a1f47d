use super::{NOTHING, after, outline, told};
use crate::support::changes;

const NOTES: &str = r#"
edition = "2023";
package notes.v1;
import "google/api/annotations.proto";
service Notes {
  rpc Get(Note.Key) returns (stream .notes.v1.Note) {
    option (google.api.http) = { get: "/v1/{name=notes/*}" };
  }
}
message Note {
  message Key { string name = 1; }
  enum State { OPEN = 0; SHUT = 1; }
  string writer = 1 [(rules) = { min: 1 }];
  map<string, Key> links = 2;
  oneof body { string text = 3; bytes image = 4; }
  State state = 5;
}
"#;

#[test]
fn reads_nested_messages_maps_and_services() {
    let expected = [
        "Note object: writer links>Note.Key text image state>Note.State",
        "Note.Key object: name",
        "Note.State enum: OPEN SHUT",
        "Notes service: Get>Note",
    ];
    assert_eq!(outline(&[("notes.proto", NOTES)]), expected);
    assert_eq!(outline(&[("any.proto", "package google.protobuf;\nmessage Any {}")]), NOTHING);
}

#[test]
fn only_the_number_makes_a_rename() {
    assert_eq!(after("a.proto", NOTES, "string writer = 1", "string owner = 1"), ["api.Note.writer is now owner"]);
    assert_eq!(after("a.proto", NOTES, "SHUT", "DONE"), ["api.Note.State.SHUT is now DONE"]);
    let renumbered = ["api.Note.writer was removed", "api.Note.writer_id was added (string)"];
    assert_eq!(after("a.proto", NOTES, "writer = 1", "writer_id = 9"), renumbered);
    assert_eq!(after("a.proto", NOTES, "= 5", "= 5 [deprecated = true]"), ["api.Note.state is deprecated"]);
    assert_eq!(after("a.proto", NOTES, "notes.v1", "notes.v2"), NOTHING);
}

#[test]
fn a_comment_is_the_reason() {
    let edited = NOTES.replace("State state = 5;", "// Notes are never shut.\n  reserved 5;");
    let found = changes(&[("a.proto", NOTES)], &[("a.proto", &edited)]);
    assert_eq!(found[0].reason.as_deref(), Some("Notes are never shut."));
}

#[test]
fn packages_qualify_only_namesakes() {
    let stored = "package store;\nmessage Note { string writer = 1; }";
    let base = [("a.proto", NOTES), ("b.proto", stored)];
    assert_eq!(told(&base, &[("b.proto", &stored.replace("writer", "owner"))]), ["api.store.Note.writer is now owner"]);
    assert_eq!(told(&base[..1], &base[1..]), NOTHING);
}

#[test]
fn a_number_that_is_reused_is_no_rename() {
    let told = after("a.proto", "message Site { string mode = 1; }", "string mode", "bool demo");
    assert_eq!(told, ["api.Site.demo was added (bool)", "api.Site.mode was removed"]);
}
