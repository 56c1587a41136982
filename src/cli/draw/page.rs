use std::io::{self, IsTerminal, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Line, Table, Text, spaces};
use crate::cli::output;
use crate::error::Result;

enum Block {
    Line(Line),
    Sentence { label: Text, sentence: Text },
    Table(Table),
}

/// What waits to be printed, or to be laid out in a part of the screen. Colour is dropped unless it goes to
/// a terminal that wants it.
pub struct Page {
    blocks: Vec<Block>,
    width: usize,
}

impl Page {
    pub fn new() -> Page {
        let terminal = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
        let width = terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(80);
        Page { blocks: Vec::new(), width: width.max(40) }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn line(&mut self, parts: &[Text]) {
        self.blocks.push(Block::Line(parts.to_vec()));
    }

    pub fn append(&mut self, other: Page) {
        self.blocks.extend(other.blocks);
    }

    /// A sentence that hangs from a label. A command in backquotes is never broken.
    pub fn sentence(&mut self, label: Text, sentence: Text) {
        self.blocks.push(Block::Sentence { label, sentence });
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
        self.blocks.push(Block::Table(table.clone()));
    }

    /// For a part of the screen. No line is wider than `width`, and nothing is lost to that.
    pub fn lines_within(&self, width: usize) -> Vec<Line> {
        self.lines(width, width).into_iter().flat_map(|line| folded(line, width)).collect()
    }

    fn lines(&self, table_width: usize, sentence_width: usize) -> Vec<Line> {
        let lines = |block: &Block| match block {
            Block::Line(line) => vec![line.clone()],
            Block::Sentence { label, sentence } => hanging(label, sentence, sentence_width),
            Block::Table(table) => table.lines(table_width),
        };
        self.blocks.iter().flat_map(lines).collect()
    }

    fn painted(&self) -> String {
        // In a pipe, a sentence stays on one line for grep's sake.
        let sentence_width = if io::stdout().is_terminal() { self.width } else { usize::MAX };
        let painted = |line: &Line| line.iter().map(Text::painted).collect::<String>() + "\n";
        self.lines(self.width, sentence_width).iter().map(painted).collect()
    }

    pub fn print(self) -> Result<()> {
        output::written(anstream::stdout().lock().write_all(self.painted().as_bytes()))
    }

    pub fn print_as_error(self) {
        let _ = anstream::stderr().lock().write_all(self.painted().as_bytes());
    }
}

fn hanging(label: &Text, sentence: &Text, width: usize) -> Vec<Line> {
    let (mut lines, mut used, mut quoted) = (vec![String::new()], 0, false);
    let room = width.saturating_sub(label.width());
    let words = sentence.text.split_inclusive(|character| {
        quoted ^= character == '`';
        character == ' ' && !quoted
    });
    for word in words {
        match lines.last_mut() {
            Some(line) if line.is_empty() || used + word.trim_end().width() <= room => *line += word,
            _ => {
                lines.push(word.to_owned());
                used = 0;
            }
        }
        used += word.width();
    }
    let with_lead = |(index, line): (usize, &String)| {
        let lead = if index == 0 { label.clone() } else { spaces(label.width()) };
        vec![lead, Text { text: line.trim_end().to_owned(), ..sentence.clone() }]
    };
    lines.iter().enumerate().map(with_lead).collect()
}

/// Breaks a line where a terminal of that width would.
fn folded(line: Line, width: usize) -> Vec<Line> {
    let (mut lines, mut current, mut used) = (Vec::new(), Line::new(), 0);
    for Text { text: whole, style, .. } in line {
        let mut text = String::new();
        for character in whole.chars() {
            let needed = character.width().unwrap_or(0);
            if used > 0 && used + needed > width {
                current.push(Text { text: std::mem::take(&mut text), style, link: None });
                lines.push(std::mem::take(&mut current));
                used = 0;
            }
            text.push(character);
            used += needed;
        }
        current.push(Text { text, style, link: None });
    }
    lines.push(current);
    lines
}
