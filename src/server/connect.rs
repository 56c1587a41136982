//! Connect's unary JSON protocol: a POST for each operation, and a table of error codes.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;

use super::calls::Calls;
use super::guards::{Authenticated, token_needed};
use crate::error::{Code, Error};
use crate::ops::{self, Declaration, Effect, OPERATIONS};

pub fn routes(calls: &Calls) -> Router {
    let add = |router: Router, operation: &'static Declaration| {
        let calls = calls.clone();
        router.route(
            &operation.route(),
            post(move |head: Parts, body: Bytes| answer(operation, calls, head, body)),
        )
    };
    let unknown =
        async || Failure(StatusCode::NOT_FOUND, Code::Unimplemented.with("there is no such procedure"));
    let not_post =
        async || Failure(StatusCode::METHOD_NOT_ALLOWED, Code::Unimplemented.with("every call is a POST"));
    OPERATIONS.iter().fold(Router::new(), add).fallback(unknown).method_not_allowed_fallback(not_post)
}

async fn answer(
    operation: &Declaration,
    calls: Calls,
    head: Parts,
    body: Bytes,
) -> Result<Response, Failure> {
    if operation.effect != Effect::Reads && head.extensions.get::<Authenticated>().is_none() {
        return Err(token_needed().into());
    }
    if head.headers.get("connect-protocol-version").is_some_and(|version| version != "1") {
        return Err(Code::InvalidArgument.with("Connect-Protocol-Version must be 1").into());
    }
    let deadline = calls.deadline().at_most(clients_limit(&head.headers)?);
    let call = operation.understand(ops::parse_json(&body)?)?;
    let encode = |response: &dyn ops::Response| {
        let mut body = Vec::new();
        response.write_json(&mut body, false).map(|()| body)
    };
    let body = calls.run(call, operation.effect, deadline, encode).await?;
    Ok(json(StatusCode::OK, body.map_err(|error| Code::Internal.with(error.to_string()))?))
}

fn clients_limit(headers: &HeaderMap) -> Result<Duration, Error> {
    let Some(value) = headers.get("connect-timeout-ms") else { return Ok(Duration::MAX) };
    let digits =
        value.to_str().ok().filter(|text| text.len() <= 10 && text.bytes().all(|byte| byte.is_ascii_digit()));
    let limit = digits.and_then(|digits| digits.parse().ok()).map(Duration::from_millis);
    limit
        .ok_or_else(|| Code::InvalidArgument.with("Connect-Timeout-Ms must be a number of at most 10 digits"))
}

fn json(status: StatusCode, body: Vec<u8>) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
}

pub struct Failure(pub StatusCode, pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match error.code {
            Code::InvalidArgument | Code::FailedPrecondition => StatusCode::BAD_REQUEST,
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Code::Unimplemented => StatusCode::NOT_IMPLEMENTED,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
        };
        Failure(status, error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Failure(status, Error { code, message }) = self;
        let body = serde_json::json!({ "code": code.name(), "message": message });
        let mut response = json(status, format!("{body:#}\n").into());
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
