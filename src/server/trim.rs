//! Keeps an answer from flooding a model's context.

use serde_json::{Value, json};

/// Of compact JSON.
const BUDGET: usize = 48 << 10;

/// How many items to keep of a top-level list and of a deeper one, tried in turn. Deeper lists go
/// first, so that a listing loses its rows' commits before it loses rows.
const STEPS: [(usize, usize); 6] = [(200, 50), (200, 3), (100, 3), (50, 3), (20, 1), (10, 0)];

pub const KEY: &str = "truncated";

pub fn schema() -> Value {
    json!({
        "description": "Present only when lists were cut to save space. The command line gives them whole.",
        "type": "array",
        "items": {
            "type": "object",
            "properties": {
                "path": { "description": "The list, as a jq path.", "type": "string" },
                "shown": { "type": "integer" },
                "total": { "description": "How many items it really has.", "type": "integer" }
            },
            "required": ["path", "shown", "total"]
        }
    })
}

pub fn fit(answer: Value) -> Value {
    let fits = |value: &Value| value.to_string().len() <= BUDGET;
    if fits(&answer) {
        return answer;
    }
    let mut shortened = Value::Null;
    for (top, deeper) in STEPS {
        let mut cuts = Vec::new();
        shortened = shorten(&answer, String::new(), top, deeper, &mut cuts);
        if !cuts.is_empty() {
            shortened[KEY] = cuts.into();
        }
        if fits(&shortened) {
            break;
        }
    }
    shortened
}

fn shorten(value: &Value, path: String, most: usize, deeper: usize, cuts: &mut Vec<Value>) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), shorten(field, format!("{path}.{key}"), most, deeper, cuts)))
            .collect(),
        Value::Array(items) => {
            if items.len() > most {
                cuts.push(json!({ "path": path, "shown": most, "total": items.len() }));
            }
            let kept = items.iter().take(most).enumerate();
            kept.map(|(index, item)| shorten(item, format!("{path}[{index}]"), deeper, deeper, cuts))
                .collect()
        }
        other => other.clone(),
    }
}
