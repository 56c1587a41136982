//! What `--verbose` shows of a git command.

use std::ffi::OsStr;
use std::time::Instant;

use bstr::ByteSlice;

use super::Call;
use crate::error::{Result, abridged};
use crate::model::RawText;
use crate::model::text::{counted, printable, shell_word};
use crate::os::process::Output;

/// `NAME=VALUE` is quoted by halves, which reads better and keeps an assignment one.
fn word(text: impl AsRef<OsStr>) -> String {
    let half = |bytes| shell_word(RawText::from_bytes(bytes));
    match text.as_ref().as_encoded_bytes().split_once_str("=") {
        Some((name, value)) if !name.is_empty() => format!("{}={}", half(name), half(value)),
        _ => shell_word(text.as_ref()),
    }
}

impl Call<'_> {
    /// One line that a shell can run: the command, and in a comment how it went.
    pub(super) fn log(&self, start: Instant, outcome: &Result<Output>) {
        tracing::debug!(
            "{}  # {:.1} ms, {}",
            self.for_a_shell(),
            start.elapsed().as_secs_f64() * 1000.0,
            printable(self.ending(outcome))
        );
    }

    fn for_a_shell(&self) -> String {
        let variables = self.environment.iter().map(|(name, value)| format!("{name}={}", shell_word(value)));
        let arguments = self.all_arguments().into_iter().map(word);
        variables.chain(["git".to_owned()]).chain(arguments).collect::<Vec<_>>().join(" ")
    }

    fn ending(&self, outcome: &Result<Output>) -> String {
        let output = match outcome {
            Ok(output) => output,
            Err(error) => return error.to_string(),
        };
        let mut ending = output.status.to_string();
        if self.input_length > 0 {
            ending += &format!(", given {} of input", counted(self.input_length, "byte"));
        }
        if !output.stderr.is_empty() {
            ending += &format!(", said: {}", abridged(&output.stderr, super::MOST_QUOTED));
        }
        ending
    }
}
