//! Connect's unary JSON protocol: a POST for each operation, and for a read a GET too.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::Response;
use axum::routing::post;

use super::calls::Calls;
use super::guards::{Authenticated, token_needed};
use super::query;
use super::reply::{Failure, json};
use crate::error::{Code, Error};
use crate::ops::{self, Declaration, Effect, OPERATIONS};

pub fn routes(calls: &Calls) -> Router {
    let add = |router: Router, operation: &'static Declaration| {
        let calls = calls.clone();
        let handler = move |head: Parts, body: Bytes| answer(operation, calls, head, body);
        let methods = if operation.effect == Effect::Reads {
            post(handler.clone()).get(handler)
        } else {
            post(handler)
        };
        router.route(&operation.route(), methods)
    };
    let unknown =
        async || Failure(StatusCode::NOT_FOUND, Code::Unimplemented.with("there is no such procedure"));
    let wrong_method = async || {
        let error = Code::Unimplemented.with("a call is a POST; only a read may also be a GET");
        Failure(StatusCode::METHOD_NOT_ALLOWED, error)
    };
    OPERATIONS.iter().fold(Router::new(), add).fallback(unknown).method_not_allowed_fallback(wrong_method)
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
    let request = match head.method {
        Method::POST => body,
        _ => query::message(head.uri.query().unwrap_or_default())?.into(),
    };
    let call = operation.understand(ops::parse_json(&request)?)?;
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
