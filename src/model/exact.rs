use std::path::Path;

use serde::{Deserialize, Serialize};

use super::OsText;

/// A name that loses no byte in JSON: a string if it is UTF-8, else an array of numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct Exact(pub OsText);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Exact> for Spelling {
    fn from(Exact(name): Exact) -> Spelling {
        String::from_utf8(name.bytes().to_vec())
            .map_or_else(|error| Spelling::Bytes(error.into_bytes()), Spelling::Text)
    }
}

impl From<Spelling> for Exact {
    fn from(spelling: Spelling) -> Exact {
        match spelling {
            Spelling::Text(text) => Exact(OsText::new(text)),
            Spelling::Bytes(bytes) => Exact(OsText::from_bytes(&bytes)),
        }
    }
}

impl Exact {
    pub fn of(path: impl AsRef<Path>) -> Exact {
        Exact(OsText::new(path.as_ref()))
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
            let json = serde_json::to_string(&Exact(OsText::from_bytes(&bytes))).unwrap();
            prop_assert_eq!(serde_json::from_str::<Exact>(&json).unwrap().0, OsText::from_bytes(&bytes));
        }
    }
}
