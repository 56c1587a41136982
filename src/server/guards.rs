//! What every HTTP request passes first.
//!
//! A web page can make a browser post to a loopback port. Refusing a foreign `Origin` and all that is
//! not JSON stops the plain attempt, and refusing a foreign `Host` stops the one by DNS rebinding. The GET
//! for an image or a script has no `Origin`, and is known by its `Sec-Fetch-Site`.

use std::net::IpAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use subtle::ConstantTimeEq;

use super::reply::Failure;
use super::{Options, STALL};
use crate::error::{Code, Error};
use crate::ops::{check_depth, too_large};
use crate::os::files::MAX_INPUT;

/// This much of an oversized body is read and dropped, so that its sender gets to see the refusal.
const MOST_DRAINED: usize = 16 * MAX_INPUT;

const SEC_FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");

pub struct Guards {
    token: String,
    /// Whether even the server's own user needs the token.
    token_for_all: bool,
    on_loopback: bool,
    more_hosts: Vec<String>,
}

/// On a request that bore the token.
#[derive(Clone, Copy)]
pub struct Authenticated;

/// On every request: whether the connection is known to come from the user who runs the server.
#[derive(Clone, Copy)]
pub struct FromOwnUser(pub bool);

pub fn token_needed() -> Error {
    Code::Unauthenticated.with(
        "send `Authorization: Bearer TOKEN`, with the text of the file `token` in komrad's state folder",
    )
}

/// A header that is not text reads as one that matches nothing.
fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?").trim())
}

impl Guards {
    pub fn new(options: &Options, token: String) -> Guards {
        let on_loopback = options.listen.ip().is_loopback();
        Guards {
            token,
            token_for_all: options.require_token || !on_loopback,
            on_loopback,
            more_hosts: options.more_hosts.clone(),
        }
    }

    /// Rebinding needs a name, so off loopback any address will do.
    fn is_own(&self, authority: &Authority) -> bool {
        let host = authority.host();
        let by_address = host
            .trim_matches(['[', ']'])
            .parse::<IpAddr>()
            .is_ok_and(|ip| ip.is_loopback() || !self.on_loopback);
        let by_name = self
            .more_hosts
            .iter()
            .map(String::as_str)
            .chain(["localhost"])
            .any(|own| own.eq_ignore_ascii_case(host));
        (by_address || by_name) && !authority.as_str().contains('@')
    }

    fn check_source(&self, headers: &HeaderMap) -> Result<(), Error> {
        let own = |text: &str| text.parse::<Authority>().ok().filter(|authority| self.is_own(authority));
        let host = text(headers, header::HOST).and_then(own);
        let host = host.ok_or_else(|| {
            Code::PermissionDenied.with("the Host header does not name this server; see --allow-host")
        })?;
        let is_same =
            |origin: Authority| origin == host || (self.on_loopback && origin.port() == host.port());
        let is_foreign = match text(headers, header::ORIGIN) {
            Some(origin) => !origin.strip_prefix("http://").and_then(own).is_some_and(is_same),
            None => !matches!(text(headers, SEC_FETCH_SITE), None | Some("none" | "same-origin")),
        };
        if is_foreign {
            return Err(Code::PermissionDenied.with("pages of other origins may not call this server"));
        }
        Ok(())
    }

    fn check_token(&self, head: &Parts) -> Result<Option<Authenticated>, Error> {
        let Some(given) = text(&head.headers, header::AUTHORIZATION) else {
            let may_read = !self.token_for_all && matches!(head.extensions.get(), Some(FromOwnUser(true)));
            return if may_read { Ok(None) } else { Err(token_needed()) };
        };
        let (scheme, token) = given.split_once(' ').unwrap_or_default();
        let is_right = scheme.eq_ignore_ascii_case("bearer")
            && bool::from(token.trim().as_bytes().ct_eq(self.token.as_bytes()));
        is_right.then_some(Some(Authenticated)).ok_or_else(|| token_needed().prefixed("the token is wrong"))
    }
}

fn check_content(headers: &HeaderMap) -> Result<(), Failure> {
    let media_type =
        text(headers, header::CONTENT_TYPE).and_then(|value| value.split(';').next()).unwrap_or_default();
    if !media_type.trim().eq_ignore_ascii_case("application/json") {
        let error = Code::InvalidArgument
            .with("the Content-Type must be application/json; set a Connect client to use JSON");
        return Err(Failure(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
    }
    match text(headers, header::CONTENT_ENCODING) {
        None | Some("identity") => Ok(()),
        Some(_) => Err(Code::Unimplemented.with("the only Content-Encoding supported is identity").into()),
    }
}

async fn read_body(mut body: Body) -> Result<Vec<u8>, Error> {
    let (mut bytes, mut length) = (Vec::new(), 0);
    let read = async {
        while length <= MOST_DRAINED
            && let Some(frame) = body.frame().await
        {
            let data = frame?.into_data().unwrap_or_default();
            length += data.len();
            if length <= MAX_INPUT {
                bytes.extend_from_slice(&data);
            }
        }
        Ok::<(), axum::Error>(())
    };
    match tokio::time::timeout(STALL, read).await {
        _ if length > MAX_INPUT => Err(too_large()),
        Ok(Ok(())) => Ok(bytes),
        Ok(Err(error)) => Err(Code::InvalidArgument.with(format!("the request's body is broken: {error}"))),
        Err(_) => {
            Err(Code::DeadlineExceeded.with(format!("the request's body did not arrive within {STALL:?}")))
        }
    }
}

pub async fn admit(
    State(guards): State<Arc<Guards>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (mut head, body) = request.into_parts();
    guards.check_source(&head.headers)?;
    if let Some(authenticated) = guards.check_token(&head)? {
        head.extensions.insert(authenticated);
    }
    if head.method == Method::POST {
        check_content(&head.headers)?;
    }
    let declared =
        text(&head.headers, header::CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok());
    if declared.is_some_and(|length| length > MOST_DRAINED) {
        return Err(too_large().into());
    }
    let body = read_body(body).await?;
    if head.uri.path() == "/mcp" {
        check_depth(&body)?;
    }
    Ok(next.run(Request::from_parts(head, body.into())).await.into_response())
}
