use super::{NOTHING, after, outline, told};
use crate::support::changes;

const SHOP: &str = r##"
openapi: 3.1.0
info: { title: Shop, version: "1" }
paths:
  /carts/{id}/coupon:
    post:
      requestBody: { content: { application/json: { schema: { properties: { code: { type: string } } } } } }
      responses:
        200: { content: { application/json: { schema: { $ref: "#/components/schemas/Cart" } } } }
components:
  schemas:
    Stamped: { properties: { made: { type: string } } }
    Cart:
      allOf:
        - $ref: "#/components/schemas/Stamped"
        - required: [total]
          properties:
            total: { type: integer }
            lines: { type: array, items: { $ref: "#/components/schemas/Line" } }
            state: { type: string, enum: [open, no] }
            address: { properties: { city: { type: string } } }
    Line: { properties: { sku: { type: string }, count: { type: integer } } }
"##;

fn swagger(properties: &[&str]) -> String {
    let properties: Vec<_> = properties.iter().map(|name| format!(r#""{name}": {{"type": "string"}}"#)).collect();
    let definitions = format!(r#"{{"repo.Label": {{"properties": {{{}}}}}}}"#, properties.join(", "));
    format!(r#"{{"swagger": "2.0", "info": {{"title": "Tags"}}, "definitions": {definitions}}}"#)
}

#[test]
fn reads_references_inheritance_and_inline_schemas() {
    let expected = [
        "Cart object: total lines>Line state>Cart_state address>Cart_address made",
        "Cart_address object: city",
        "Cart_state enum: open no",
        "Line object: sku count",
        "PostCartsByIdCouponRequest object: code",
        "Stamped object: made",
    ];
    assert_eq!(outline(&[("openapi.yaml", SHOP)]), expected);
}

#[test]
fn tells_what_became_of_a_member() {
    for (from, to, expected) in [
        ("sku:", "article:", "api.Line.sku is now article"),
        (
            "count: { type: integer }",
            "count: { type: number }",
            "api.Line.count went from optional integer to optional number",
        ),
        ("[total]", "[]", "api.Cart.total went from integer to optional integer"),
        ("sku: {", "sku: { deprecated: true,", "api.Line.sku is deprecated"),
        ("[open, no]", "[no]", "api.Cart_state.open was removed"),
        ("city:", "town:", "api.Cart_address.city is now town"),
    ] {
        assert_eq!(after("openapi.yaml", SHOP, from, to), [expected]);
    }
    assert!(after("openapi.yaml", SHOP, "Line", "Row").contains(&"api.Line is now Row".to_owned()));
}

#[test]
fn refactoring_is_no_change() {
    let into_base = SHOP.replace("            total: { type: integer }\n", "");
    let into_base = into_base
        .replace("Stamped: { properties: {", "Stamped: { required: [total], properties: { total: { type: integer },");
    assert_eq!(
        told(&[("openapi.yaml", SHOP)], &[("openapi.yaml", &into_base)]),
        ["api.Stamped.total was added (integer)"]
    );
    assert_eq!(after("openapi.yaml", SHOP, "{id}", "{cartId}"), NOTHING);
    assert_eq!(after("openapi.yaml", SHOP, "title: Shop", "title: Store"), NOTHING);
    assert_eq!(told(&[("openapi.yaml", SHOP)], &[("openapi.yaml", "-"), ("api/openapi.yml", SHOP)]), NOTHING);
    assert_eq!(told(&[("openapi.yaml", SHOP)], &[("openapi.yaml", "-")]), NOTHING);

    let (rest, line) = SHOP.split_once("    Line: ").unwrap();
    let rest = rest.replace("#/components/schemas/Line", "./openapi/Line.yaml");
    assert_eq!(told(&[("openapi.yaml", SHOP)], &[("openapi.yaml", &rest), ("openapi/Line.yaml", line)]), NOTHING);
    let labels = swagger(&["id", "name"]);
    assert_eq!(after("swagger.json", &labels, "repo.", "store."), NOTHING);
}

#[test]
fn place_proves_nothing_in_a_sorted_specification() {
    let base = swagger(&["colour", "date", "name"]);
    let edit = |names| told(&[("swagger.json", &base)], &[("swagger.json", &swagger(names))]);
    let unrelated = ["api.repo.Label.date was removed", "api.repo.Label.icon was added (optional string)"];
    assert_eq!(edit(&["colour", "icon", "name"]), unrelated);
    assert_eq!(edit(&["colour", "name", "startDate"]), ["api.repo.Label.date is now startDate"]);
}

#[test]
fn copies_give_one_change_as_soon_as_one_states_it() {
    let (old, new) = (swagger(&["id", "name"]), swagger(&["id"]));
    let base = [("swagger.json", &*old), ("swagger.yaml", &old)];
    assert_eq!(told(&base, &[("swagger.yaml", &new)]), ["api.repo.Label.name was removed"]);
    let both = changes(&base, &[("swagger.json", &new), ("swagger.yaml", &new)]);
    assert_eq!(both.iter().map(|change| &change.sources).collect::<Vec<_>>(), [&["swagger.json", "swagger.yaml"]]);
    assert_eq!(told(&base, &[("swagger.yaml", "-")]), NOTHING);
}

#[test]
fn other_files_give_nothing() {
    let generated = format!("# Generated with protoc-gen-openapi\n{SHOP}");
    let files = [("swagger-config.yaml", "url: [unclosed"), ("openapitools.json", "{}"), ("openapi.yaml", &generated)];
    assert_eq!(outline(&files), NOTHING);
}

#[test]
fn a_type_that_mirrors_a_schema_adds_its_file_and_spellings_to_one_change() {
    let files = [
        (
            "docs/swagger.yaml",
            "swagger: '2.0'\ndefinitions:\n  repo.Label:\n    properties:\n      items: {type: string}\n",
        ),
        ("models/label.go", "package models\ntype Label struct {\n  Items string `json:\"items\"`\n}\n"),
        ("web/types.ts", "export interface Label { items: string }"),
    ];
    let edited = files.map(|(_, text)| text.replace("items", "goods").replace("Items", "Goods"));
    let edits: Vec<_> = files.iter().zip(&edited).map(|((path, _), text)| (*path, text.as_str())).collect();
    let [change] = &crate::support::changes(&files, &edits)[..] else { panic!("{:?}", super::told(&files, &edits)) };
    assert_eq!(change.to_string(), "api.repo.Label.items is now goods (Goods in code)");
    assert_eq!(change.sources, files.map(|(path, _)| path));

    let (finder, stale) = (crate::support::finder(&files, &edits), datum_contracts::Verdict::Stale);
    crate::support::expect(
        &finder,
        "show.go",
        stale,
        &["package x\nfunc f(label models.Label) { print(label.Items) }"],
    );
    crate::support::expect(&finder, "web/show.ts", stale, &["const show = (label: Label) => label.items;"]);
}

#[test]
fn a_document_is_told_by_its_content() {
    let spec =
        "openapi: 3.0.0\ncomponents:\n  schemas:\n    Cart:\n      properties:\n        total: {type: integer}\n";
    assert_eq!(super::outline(&[("shop-api.yml", spec)]), ["Cart object: total"]);
    assert_eq!(super::outline(&[("deploy/api.yaml", "kind: Service\n---\n{ not: [yaml")]), super::NOTHING);
}

#[test]
fn a_schema_that_leaves_the_document_may_live_on_in_code() {
    let spec =
        |name: &str| format!("swagger: '2.0'\ndefinitions:\n  {name}:\n    properties:\n      id: {{type: string}}\n");
    let without = [("swagger.yaml", "swagger: '2.0'\n")];
    let mirror = ("types.ts", "export interface Label { id: string }");
    assert_eq!(super::told(&[("swagger.yaml", &spec("Label"))], &without), ["api.Label was removed"]);
    assert_eq!(super::told(&[("swagger.yaml", &spec("Label")), mirror], &without), super::NOTHING);
    assert_eq!(super::told(&[("swagger.yaml", &spec("repo.Label"))], &without), super::NOTHING);
}
