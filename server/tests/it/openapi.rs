//! The API's description, so that a change to the API shows in review.

use serde_json::Value;

use crate::support::*;

#[tokio::test]
async fn the_document_is_as_reviewed() {
    let log = Log::new();
    let bus = log.serve().await;
    let mut document: Value = success(bus.http.get(format!("{}/openapi.json", bus.url))).await;
    assert_eq!(document["info"]["version"].take(), env!("CARGO_PKG_VERSION"));
    let text = serde_json::to_string_pretty(&document).unwrap();
    for name in text.split("#/components/schemas/").skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(document["components"]["schemas"].get(name).is_some(), "{name} is not defined");
    }
    insta::assert_snapshot!(text);
}

#[tokio::test]
async fn the_browsable_page_is_served_whole_by_the_bus() {
    let log = Log::new();
    let bus = log.serve().await;
    let fetch = async |path: &str| {
        let response = bus.http.get(format!("{}/docs{path}", bus.url)).send().await.unwrap();
        response.error_for_status().unwrap().text().await.unwrap()
    };
    let page = fetch("").await;
    let scripts: Vec<_> = page.split("src=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(!scripts.is_empty() && !page.contains("://"), "{page}");
    for script in scripts {
        assert!(!fetch(&format!("/{script}")).await.is_empty());
    }
    assert!(fetch("/swagger-initializer.js").await.contains("\"../openapi.json\""));
}
