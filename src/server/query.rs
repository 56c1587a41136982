//! A request in the query of a URL, as Connect's GET carries it.

use std::collections::HashMap;

use axum::http::StatusCode;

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
        return from_base64(message).ok_or_else(|| invalid("the query's `message` is not URL-safe base64"));
    }
    Ok(message.to_vec())
}

fn unescape(text: &str) -> Vec<u8> {
    let text = text.replace('+', " ");
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    bytes
}

fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let text = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let mut bytes = Vec::new();
    for group in text.chunks(4) {
        let mut bits = 0;
        for (place, digit) in group.iter().enumerate() {
            bits |= (DIGITS.iter().position(|known| known == digit)? as u32) << (18 - 6 * place);
        }
        bytes.extend(&bits.to_be_bytes()[1..group.len()]);
    }
    (text.len() % 4 != 1).then_some(bytes)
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
