use std::io::{self, IsTerminal, Write};

use unicode_width::UnicodeWidthStr;

use super::{Table, Text};
use crate::cli::output;
use crate::error::Result;

/// Lines that wait to be printed. Colour is dropped unless they go to a terminal that wants it.
pub struct Page {
    text: String,
    width: usize,
    /// In a pipe, a sentence stays on one line for grep's sake.
    wraps: bool,
}

impl Page {
    pub fn new() -> Page {
        let terminal = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
        let width = terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(80);
        Page { text: String::new(), width: width.max(40), wraps: io::stdout().is_terminal() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn line(&mut self, parts: &[Text]) {
        self.text.extend(parts.iter().map(Text::painted));
        self.text.push('\n');
    }

    /// A sentence that hangs from a label. A command in backquotes is never broken.
    pub fn sentence(&mut self, label: Text, sentence: Text) {
        let (mut lines, mut quoted) = (vec![String::new()], false);
        let room = self.width.saturating_sub(label.width());
        let words = sentence.text.split_inclusive(|character| {
            quoted ^= character == '`';
            character == ' ' && !quoted
        });
        for word in words {
            match lines.last_mut() {
                Some(line)
                    if !self.wraps || line.is_empty() || line.width() + word.trim_end().width() <= room =>
                {
                    *line += word
                }
                _ => lines.push(word.to_owned()),
            }
        }
        let indent = Text { text: " ".repeat(label.width()), ..Text::default() };
        for (index, line) in lines.iter().enumerate() {
            let lead = if index == 0 { &label } else { &indent };
            self.line(&[lead.clone(), Text { text: line.trim_end().to_owned(), style: sentence.style }]);
        }
    }

    /// Indented names, none wider than `widest`, each with sentences beside it.
    pub fn definitions(&mut self, entries: impl Iterator<Item = (Text, Vec<Text>)>, widest: usize) {
        let entries: Vec<_> =
            entries.map(|(name, sentences)| (name.cut(widest, widest / 2), sentences)).collect();
        let width = entries.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
        for (mut name, sentences) in entries {
            for sentence in sentences {
                let text = format!("  {}{}  ", name.text, " ".repeat(width - name.width()));
                self.sentence(Text { text, ..std::mem::take(&mut name) }, sentence);
            }
        }
    }

    pub fn table(&mut self, table: &Table) {
        self.text += &table.render(self.width);
    }

    pub fn print(self) -> Result<()> {
        output::written(anstream::stdout().lock().write_all(self.text.as_bytes()))
    }

    pub fn print_as_error(self) {
        let _ = anstream::stderr().lock().write_all(self.text.as_bytes());
    }
}
