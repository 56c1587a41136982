//! Instants, printed as RFC 3339 in UTC, and spans, typed as `90s` or `1d12h`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i64);

/// The last second of the year 9999: RFC 3339 has four digits, and a commit may claim any date.
const LATEST: i64 = 253_402_300_799_000;

impl Timestamp {
    pub fn now() -> Timestamp {
        SystemTime::now().into()
    }

    pub fn from_seconds(seconds: i64) -> Timestamp {
        Timestamp(seconds.saturating_mul(1000))
    }

    /// Zero for an instant in the future.
    pub fn age(self) -> Duration {
        Duration::from_millis(Timestamp::now().0.saturating_sub(self.0).try_into().unwrap_or(0))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Timestamp {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Timestamp(since_epoch.as_millis().try_into().unwrap_or(LATEST))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let time = DateTime::<Utc>::from_timestamp_millis(self.0.clamp(0, LATEST)).unwrap_or_default();
        formatter.pad(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
        if !deserializer.is_human_readable() {
            return i64::deserialize(deserializer).map(Timestamp);
        }
        let time = DateTime::parse_from_rfc3339(&String::deserialize(deserializer)?);
        time.map(|time| Timestamp(time.timestamp_millis())).map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }

    fn inline_schema() -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Span(pub Duration);

impl FromStr for Span {
    type Err = String;

    /// A bare number is seconds.
    fn from_str(text: &str) -> Result<Span, String> {
        let unit = if text.trim().parse::<f64>().is_ok() { "s" } else { "" };
        // A capital M is a month to some people and a minute to others.
        let is_ambiguous = text.split(|character: char| !character.is_alphabetic()).any(|unit| unit == "M");
        let length = humantime::parse_duration(&(text.trim().to_lowercase() + unit)).ok();
        length.filter(|_| !is_ambiguous).map(Span).ok_or_else(|| {
            format!("'{text}' is not a length of time; write it like 500ms, 30s, 15m, 12h, 7d or 2w")
        })
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Span, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spans_read_as_people_type_them() {
        let table = [
            ("0s", 0.0),
            ("90", 90.0),
            ("0.5", 0.5),
            ("500MS", 0.5),
            ("1.5h", 5400.0),
            (" 1d 12H ", 129_600.0),
            ("2 weeks", 1_209_600.0),
        ];
        for (text, seconds) in table {
            assert_eq!(text.parse(), Ok(Span(Duration::from_secs_f64(seconds))), "{text}");
        }
        for text in ["", "d", "-1s", "1h30", "3M", "1h 3M", "1e400s", "soon"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn any_date_prints_as_rfc_3339() {
        assert_eq!(Timestamp::from_seconds(1_700_000_000).to_string(), "2023-11-14T22:13:20Z");
        assert_eq!(Timestamp::from_seconds(i64::MAX).to_string(), "9999-12-31T23:59:59Z");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn parts_of_a_span_add_up(days in 0..999u64, minutes in 0..999u64) {
            let expected = Duration::from_secs(days * 86_400 + minutes * 60);
            prop_assert_eq!(format!("{days}d{minutes}m").parse(), Ok(Span(expected)));
        }
    }
}
