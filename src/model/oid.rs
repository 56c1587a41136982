//! The name of a git object, SHA-1 or SHA-256.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct Oid {
    length: u8,
    bytes: [u8; 32],
}

impl Oid {
    pub fn from_hex(hex: &[u8]) -> Option<Oid> {
        if !matches!(hex.len(), 40 | 64) {
            return None;
        }
        let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
        let mut bytes = [0; 32];
        for (byte, pair) in bytes.iter_mut().zip(hex.chunks(2)) {
            *byte = digit(pair[0])? << 4 | digit(pair[1])?;
        }
        Some(Oid { length: (hex.len() / 2) as u8, bytes })
    }

    fn from_raw(raw: &[u8]) -> Option<Oid> {
        let mut bytes = [0; 32];
        bytes.get_mut(..raw.len())?.copy_from_slice(raw);
        Some(Oid { length: raw.len() as u8, bytes })
    }

    pub fn raw(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    /// Git's way of saying "no object".
    pub fn is_zero(&self) -> bool {
        self.bytes == [0; 32]
    }

    pub fn is_sha256(&self) -> bool {
        self.length == 32
    }

    pub fn short(&self) -> String {
        self.to_string()[..8].to_owned()
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
        let hex: String = self.raw().iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect();
        formatter.write_str(&hex)
    }
}

impl fmt::Debug for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Oid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_bytes(self.raw())
        }
    }
}

impl<'de> Deserialize<'de> for Oid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Oid, D::Error> {
        let oid = if deserializer.is_human_readable() {
            Oid::from_hex(String::deserialize(deserializer)?.as_bytes())
        } else {
            Oid::from_raw(<&[u8]>::deserialize(deserializer)?)
        };
        oid.ok_or_else(|| serde::de::Error::custom("not a git object name"))
    }
}
