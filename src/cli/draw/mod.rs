//! Draws for a terminal. All text passes through `printable` on its way into a `Text`, so no name or
//! subject can move the cursor.

pub mod format;
mod page;
mod progress;
mod table;

use std::fmt::Display;
use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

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
    link: Option<String>,
}

pub fn styled(style: Style, text: impl Display) -> Text {
    Text { text: printable(text), style, link: None }
}

pub fn plain(text: impl Display) -> Text {
    styled(PLAIN, text)
}

/// One line of a terminal.
pub type Line = Vec<Text>;

fn spaces(count: usize) -> Text {
    Text { text: " ".repeat(count), ..Text::default() }
}

impl Text {
    /// A terminal that knows of links opens `url` on a click. Only a web address in plain characters is taken.
    pub fn linked_to(self, url: &str) -> Text {
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        Text {
            link: (is_web && url.bytes().all(|byte| byte.is_ascii_graphic())).then(|| url.to_owned()),
            ..self
        }
    }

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
        let Text { text, style, link } = self;
        match link.as_ref().filter(|_| std::io::stdout().is_terminal()) {
            _ if text.is_empty() => String::new(),
            Some(url) => format!("\x1b]8;;{url}\x1b\\{style}{text}{style:#}\x1b]8;;\x1b\\"),
            None => format!("{style}{text}{style:#}"),
        }
    }

    /// Cut to `width` columns, with `…` for what is missing. `tail` of them are kept for the text's end.
    fn cut(&self, width: usize, tail: usize) -> Text {
        if self.width() <= width {
            return self.clone();
        }
        let (end, end_width) = self.text.unicode_truncate_start(tail);
        let (start, _) = self.text.unicode_truncate(width.saturating_sub(1 + end_width));
        Text { text: format!("{start}…{end}"), ..self.clone() }
    }
}
