//! Turns a captured pane into lines of text.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

/// One line that is not blank.
#[derive(Debug, PartialEq)]
pub struct ScreenLine {
    pub text: String,
    /// The same without dim text. An empty input shows a dim suggestion, which can be any words.
    pub bright: String,
}

#[derive(Clone, Copy, Default)]
struct Style {
    dim: bool,
    reverse: bool,
}

impl Style {
    fn apply(&mut self, parameters: &Params) {
        let mut codes = parameters.iter();
        while let Some(code) = codes.next() {
            match code {
                [0] => *self = Style::default(),
                [2 | 22] => self.dim = code == [2],
                [7 | 27] => self.reverse = code == [7],
                // The numbers of a colour are not styles.
                [38 | 48 | 58] => {
                    let numbers = if codes.next() == Some(&[2]) { 3 } else { 1 };
                    codes.nth(numbers - 1);
                }
                _ => {}
            }
        }
    }
}

/// The characters of one line. Its style runs on into the next.
#[derive(Default)]
struct Pen {
    style: Style,
    cells: Vec<(char, Style)>,
}

impl Perform for Pen {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.cells.push((if character == '\u{a0}' { ' ' } else { character }, self.style));
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _intermediates: &[u8], _ignore: bool, action: u8) {
        if action == b'm' {
            self.style.apply(parameters);
        }
    }
}

pub fn lines(capture: &str) -> Vec<ScreenLine> {
    let mut pen = Pen::default();
    let read = |raw: &str| {
        let mut parser = Parser::<DefaultCharAccumulator>::new();
        raw.bytes().for_each(|byte| parser.advance(&mut pen, byte));
        line_of(&std::mem::take(&mut pen.cells))
    };
    capture.lines().map(read).filter(|line| !line.text.is_empty()).collect()
}

fn line_of(cells: &[(char, Style)]) -> ScreenLine {
    let is_placeholder = |index: usize| {
        let (character, style) = cells[index];
        // The cursor is drawn on the placeholder's first letter, in reverse and not dim.
        let under_cursor = style.reverse && cells.get(index + 1).is_some_and(|(_, next)| next.dim);
        (style.dim || under_cursor) && !"❯›>│┃".contains(character)
    };
    let text = |wanted: &dyn Fn(usize) -> bool| {
        (0..cells.len())
            .filter(|index| wanted(*index))
            .map(|index| cells[index].0)
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    ScreenLine { text: text(&|_| true), bright: text(&|index| !is_placeholder(index)) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_colour_that_has_a_two_in_it_is_not_dim() {
        let [line] = &lines("\x1b[38;2;2;2;2ma\x1b[38;5;2mb\x1b[2mc\x1b[22md\n\n")[..] else { panic!() };
        assert_eq!((&*line.text, &*line.bright), ("abcd", "abd"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn styles_and_links_leave_the_text_as_it_is(pieces in prop::collection::vec(("[a-zé❯]{1,5}", "[0-9;]{0,9}"), 1..6)) {
            let styled: String = pieces.iter().map(|(text, codes)| format!("\x1b[{codes}m\x1b]8;;x\x1b\\{text}")).collect();
            prop_assert_eq!(&lines(&styled)[0].text, &pieces.into_iter().map(|(text, _)| text).collect::<String>());
        }
    }
}
