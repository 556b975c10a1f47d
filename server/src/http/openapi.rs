//! What the OpenAPI document says of all routes alike.

use datum_core::api::Problem;
use utoipa::openapi::path::{Operation, ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, Required, ResponseBuilder};
use utoipa::{PartialSchema, ToSchema};

use super::access::needs_token;
use super::problem::PROBLEM_JSON;

const BEARER: &str = "bearer";

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Datum bus", description = "Times are milliseconds since the Unix epoch."),
    components(schemas(Problem))
)]
pub struct Preamble;

/// Adds path parameters, the bearer token and the error response, which follow from each route's path.
pub fn complete(mut document: OpenApi) -> OpenApi {
    let scheme = SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).bearer_format("JWT").build());
    document.components.get_or_insert_default().add_security_scheme(BEARER, scheme);
    for (path, item) in &mut document.paths.paths {
        for operation in [&mut item.get, &mut item.put, &mut item.post, &mut item.delete].into_iter().flatten() {
            complete_operation(path, operation);
        }
    }
    document
}

fn complete_operation(path: &str, operation: &mut Operation) {
    let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    let in_path = names.map(|name| {
        let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
        parameter.schema(Some(String::schema())).build().into()
    });
    let parameters: Vec<_> = in_path.chain(operation.parameters.take().unwrap_or_default()).collect();
    operation.parameters = (!parameters.is_empty()).then_some(parameters);

    if needs_token(path) {
        operation.security = Some(vec![SecurityRequirement::new(BEARER, [""; 0])]);
    }
    let problem = Content::new(Some(Ref::from_schema_name(Problem::name())));
    let error = ResponseBuilder::new().description("An error, whose `detail` names the cause");
    operation.responses.responses.insert("default".to_owned(), error.content(PROBLEM_JSON, problem).into());
}
