//! Draws for a terminal. All text passes through `printable` on its way into a `Text`, so no name or
//! subject can move the cursor.

pub mod format;
mod page;
mod progress;
mod table;

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use page::Page;
pub use progress::Progress;
pub use table::{Column, Table};

use crate::model::text::printable;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

#[derive(Clone, Default)]
pub struct Text {
    text: String,
    style: Style,
}

pub fn styled(style: Style, text: impl Display) -> Text {
    Text { text: printable(text), style }
}

pub fn plain(text: impl Display) -> Text {
    styled(PLAIN, text)
}

/// One line of a terminal.
pub type Line = Vec<Text>;

fn spaces(count: usize) -> Text {
    Text { text: " ".repeat(count), style: PLAIN }
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn style(&self) -> Style {
        self.style
    }

    fn width(&self) -> usize {
        self.text.width()
    }

    fn painted(&self) -> String {
        if self.text.is_empty() {
            String::new()
        } else {
            format!("{}{}{:#}", self.style, self.text, self.style)
        }
    }

    /// Cut to `width` columns, with `…` for what is missing. `tail` of them are kept for the text's end.
    fn cut(&self, width: usize, tail: usize) -> Text {
        if self.width() <= width {
            return self.clone();
        }
        let fitting = |characters: &mut dyn Iterator<Item = char>, room: usize| -> Vec<char> {
            let mut used = 0;
            // A variation selector has no width of its own, and can widen the character before it.
            let fits = |character: &char| {
                used += character.width().unwrap_or(0) + usize::from(*character == '\u{fe0f}');
                used <= room
            };
            characters.take_while(fits).collect()
        };
        let end: String = fitting(&mut self.text.chars().rev(), tail).into_iter().rev().collect();
        let start: String =
            fitting(&mut self.text.chars(), width.saturating_sub(1 + end.width())).into_iter().collect();
        Text { text: format!("{start}…{end}"), style: self.style }
    }
}
