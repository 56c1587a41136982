//! Sizes as people type them.

/// `2G`, `1.5 GiB`, `500mb` or a number of bytes. Every unit is a power of 1,024.
pub fn parse_size(text: &str) -> Result<i64, String> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text.trim()).ok();
    bytes
        .and_then(|bytes| bytes.try_into().ok())
        .ok_or_else(|| format!("'{text}' is not a size; write it like 500M or 2G"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sizes_read_as_people_type_them() {
        let table = [
            ("2G", 2 << 30),
            (" 1.5 kib", 1536),
            ("3mb", 3 << 20),
            ("10", 10),
            ("10 B", 10),
            ("0.5T", 1 << 39),
        ];
        for (text, bytes) in table {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
        }
        for text in ["", ".", "G", ".G", "-1", "2X", "1,5G", "1.2.3", "99999999999999999999T"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn each_unit_is_1024_of_the_one_before(count in 0..9999i64, power in 1..5usize, suffix in "(i?[bB])?") {
            let text = format!("{count}{}{suffix}", ["", "k", "M", "g", "T"][power]);
            prop_assert_eq!(parse_size(&text), Ok(count << (10 * power)));
        }
    }
}
