//! A request in the query of a URL, as Connect's GET carries it.

use std::collections::HashMap;

use axum::http::StatusCode;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::reply::Failure;
use crate::error::Code;

/// The request's JSON. Parameters that the protocol does not define are ignored, as it demands.
pub fn message(query: &str) -> Result<Vec<u8>, Failure> {
    let invalid = |problem: &str| Failure::from(Code::InvalidArgument.with(problem));
    let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let parameters: HashMap<_, _> = pairs.map(|(name, value)| (unescape(name), unescape(value))).collect();
    let parameter = |name: &str| parameters.get(name.as_bytes()).map(Vec::as_slice);

    if !matches!(parameter("connect"), None | Some(b"v1")) {
        return Err(invalid("the query's `connect` must be v1"));
    }
    if parameter("encoding") != Some(b"json") {
        let error = Code::InvalidArgument.with("the query must have encoding=json");
        return Err(Failure(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
    }
    if !matches!(parameter("compression"), None | Some(b"" | b"identity")) {
        return Err(Code::Unimplemented.with("the only compression supported is identity").into());
    }
    let message =
        parameter("message").ok_or_else(|| invalid("the query must have a `message`, such as {}"))?;
    if parameter("base64") == Some(b"1") {
        let decoded = URL_SAFE_NO_PAD_INDIFFERENT.decode(message);
        return decoded.map_err(|_| invalid("the query's `message` is not URL-safe base64"));
    }
    Ok(message.to_vec())
}

fn unescape(text: &str) -> Vec<u8> {
    percent_decode_str(&text.replace('+', " ")).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn base64_is_read_with_or_without_its_padding() {
        for (text, bytes) in [("e30", "{}"), ("e30%3D", "{}"), ("MQ==", "1"), ("Pz8_fn5-", "???~~~")] {
            assert_eq!(message(&format!("encoding=json&base64=1&message={text}")).ok(), Some(bytes.into()));
        }
        for text in ["e", "e3/0", "{}"] {
            assert!(message(&format!("encoding=json&base64=1&message={text}")).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_bytes_come_through_their_escapes(bytes: Vec<u8>) {
            let escaped: String = bytes.iter().map(|byte| format!("%{byte:02X}")).collect();
            prop_assert_eq!(message(&format!("message={escaped}&other&encoding=json")).ok(), Some(bytes));
        }
    }
}
