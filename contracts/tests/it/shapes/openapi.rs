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
