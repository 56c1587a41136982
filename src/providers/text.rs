//! What a session said or asks, cut to one short line.

use serde_json::Value;

const LONGEST: usize = 200;

/// The arguments that say most about a call of a tool, under the names that the programs give them.
const SUBJECTS: [&str; 9] =
    ["command", "cmd", "file_path", "filePath", "notebook_path", "path", "url", "plan", "description"];

/// The start of a prompt or an answer, on one line.
pub fn start_of(text: &str) -> Option<String> {
    let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let start: String = words.take(LONGEST).collect();
    Some(start.trim_end().to_owned()).filter(|start| !start.is_empty())
}

/// What a call that waits for a person asks: its question, or else such as `Bash: touch made`.
pub fn asked_by(tool: &Value, input: &Value) -> Option<String> {
    if let Some(question) = input["questions"][0]["question"].as_str().or(input["question"].as_str()) {
        return start_of(question);
    }
    let tool = tool.as_str()?;
    let subject = SUBJECTS.iter().map(|name| &input[name]).chain([input]).find_map(|value| match value {
        // Codex's `shell` takes a command as a list of words.
        Value::Array(words) => start_of(&Vec::from_iter(words.iter().filter_map(Value::as_str)).join(" ")),
        value => start_of(value.as_str()?),
    });
    match subject {
        Some(subject) => start_of(&format!("{tool}: {subject}")),
        None => start_of(tool),
    }
}

/// The texts of a message whose content is a text or a list of blocks.
pub fn texts_in(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content.as_array().into_iter().flatten().map(|block| &block["text"]);
    blocks.chain([content]).filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_is_shown_as_a_text_or_as_a_list_of_words() {
        for command in [json!("git push"), json!(["git", "push"])] {
            assert_eq!(asked_by(&json!("shell"), &json!({ "command": command })).unwrap(), "shell: git push");
        }
    }
}
