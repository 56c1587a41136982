use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{DiskPath, OsText};

/// A name that loses no byte in JSON: a string if it is UTF-8, else an array of numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exact<Text>(pub Text);

#[derive(Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl<Kind> Serialize for Exact<OsText<Kind>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(self.0.bytes()) {
            Ok(text) => text.serialize(serializer),
            Err(_) => self.0.bytes().serialize(serializer),
        }
    }
}

impl<'de, Kind> Deserialize<'de> for Exact<OsText<Kind>> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Exact(match Spelling::deserialize(deserializer)? {
            Spelling::Text(text) => OsText::from_bytes(text.as_bytes()),
            Spelling::Bytes(bytes) => OsText::from_bytes(&bytes),
        }))
    }
}

impl Exact<DiskPath> {
    pub fn of(path: impl AsRef<Path>) -> Exact<DiskPath> {
        Exact(DiskPath::new(path))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_name_survives_json(bytes in prop::collection::vec(prop_oneof![1..128u8, any::<u8>()], 0..8)) {
            let json = serde_json::to_string(&Exact(DiskPath::from_bytes(&bytes))).unwrap();
            prop_assert_eq!(serde_json::from_str::<Exact<DiskPath>>(&json).unwrap().0, DiskPath::from_bytes(&bytes));
        }
    }
}
