//! A table with one line for each row, however narrow the terminal.

use super::{DIM, Line, Text, spaces, styled};

const GAP: usize = 2;
/// A column of names is not squeezed below this.
const NARROWEST: usize = 8;

#[derive(Clone, Copy)]
pub enum Column {
    /// Right-aligned, and never cut.
    Number(&'static str),
    /// A number that is left out before any name is cut for it.
    Extra(&'static str),
    /// A number that is left out only where cutting the names is not enough.
    Figure(&'static str),
    /// Never cut.
    Word(&'static str),
    /// Cut in the middle, since names of one family differ at their ends.
    Name(&'static str),
    /// Cut at the end.
    Prose(&'static str),
    /// A name that is shown only where all else fits with room to spare.
    Spare(&'static str),
}

#[derive(Clone)]
enum Row {
    Cells(Vec<Text>),
    Heading(Text),
}

#[derive(Clone)]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Row>,
}

impl Table {
    /// A column in which every cell is empty is not drawn.
    pub fn new(columns: &[Column]) -> Table {
        Table { columns: columns.to_vec(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl Into<Vec<Text>>) {
        self.rows.push(Row::Cells(cells.into()));
    }

    pub fn heading(&mut self, text: Text) {
        self.rows.push(Row::Heading(text));
    }

    fn titles(&self) -> Vec<Text> {
        use Column::*;
        self.columns
            .iter()
            .map(
                |(Number(title) | Extra(title) | Figure(title) | Word(title) | Name(title)
                 | Prose(title) | Spare(title))| { styled(DIM, title) },
            )
            .collect()
    }

    fn widths(&self, room: usize) -> Vec<usize> {
        let cells = |column: usize| {
            self.rows
                .iter()
                .filter_map(move |row| if let Row::Cells(cells) = row { cells.get(column) } else { None })
        };
        let natural = |(column, title): (usize, &Text)| {
            cells(column)
                .map(Text::width)
                .max()
                .filter(|width| *width > 0)
                .map_or(0, |width| width.max(title.width()))
        };
        let mut widths: Vec<usize> = self.titles().iter().enumerate().map(natural).collect();
        let total = |widths: &[usize]| {
            widths
                .iter()
                .filter(|width| **width > 0)
                .map(|width| width + GAP)
                .sum::<usize>()
                .saturating_sub(GAP)
        };

        for column in (0..widths.len()).filter(|column| matches!(self.columns[*column], Column::Spare(_))) {
            let left = widths[column].saturating_sub(total(&widths).saturating_sub(room));
            widths[column] = if left >= widths[column].min(3 * NARROWEST) { left } else { 0 };
        }
        for column in (0..widths.len()).filter(|column| matches!(self.columns[*column], Column::Extra(_))) {
            if total(&widths) > room {
                widths[column] = 0;
            }
        }
        let narrowest = self.columns.iter().zip(&widths).map(|(column, width)| match column {
            Column::Name(_) | Column::Prose(_) => NARROWEST.min(*width),
            _ => *width,
        });
        if total(&Vec::from_iter(narrowest)) > room {
            let figures =
                widths.iter_mut().zip(&self.columns).filter(|(_, it)| matches!(it, Column::Figure(_)));
            figures.for_each(|(width, _)| *width = 0);
        }
        while total(&widths) > room {
            let squeezable = |column: &usize| {
                matches!(self.columns[*column], Column::Name(_) | Column::Prose(_))
                    && widths[*column] > NARROWEST
            };
            // Prose loses less by a cut than a name does, so it gives way first.
            let pressure = |column: &usize| {
                widths[*column] * if matches!(self.columns[*column], Column::Prose(_)) { 2 } else { 1 }
            };
            let Some(widest) = (0..widths.len()).filter(squeezable).max_by_key(pressure) else {
                break;
            };
            widths[widest] -= 1;
        }
        widths
    }

    /// The uncut text of each row.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.rows.iter().map(|row| match row {
            Row::Cells(cells) => cells.iter().map(Text::as_str).collect::<Vec<_>>().join(" "),
            Row::Heading(text) => text.text.clone(),
        })
    }

    /// The titles, if it has any, and then a line for each row.
    pub fn lines(&self, room: usize) -> Vec<Line> {
        let widths = self.widths(room);
        let line = |cells: &[Text]| {
            let mut line = Line::new();
            let shown = cells.iter().zip(&self.columns).zip(&widths).filter(|(_, width)| **width > 0);
            for ((cell, column), &width) in shown {
                let cell = cell.cut(width, if matches!(column, Column::Prose(_)) { 0 } else { width / 3 });
                let padding = width.saturating_sub(cell.width());
                match column {
                    Column::Number(_) | Column::Extra(_) | Column::Figure(_) => {
                        line.extend([spaces(padding), cell, spaces(GAP)])
                    }
                    _ => line.extend([cell, spaces(padding + GAP)]),
                }
            }
            while line.pop_if(|last| last.text.trim().is_empty()).is_some() {}
            line
        };
        let titles = self.titles();
        let head = titles.iter().any(|title| title.width() > 0).then(|| line(&titles));
        let body = self.rows.iter().map(|row| match row {
            Row::Cells(cells) => line(cells),
            Row::Heading(text) => vec![text.cut(room, room / 2)],
        });
        head.into_iter().chain(body).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use unicode_width::UnicodeWidthStr;

    use super::super::plain;
    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_names_fit_and_line_up(names in prop::collection::vec("[a-z漢字é🙂\n\x1b]{1,70}", 1..6), room in 30..100usize) {
            let mut table = Table::new(&[Column::Name("NAME"), Column::Prose("AGAIN"), Column::Number("N")]);
            names.iter().for_each(|name| table.row([plain(name), plain(name), plain(7)]));
            let drawn: Vec<String> = table.lines(room).iter().map(|line| line.iter().map(Text::as_str).collect()).collect();
            let widths: Vec<usize> = drawn.iter().map(|line| line.width()).collect();
            prop_assert_eq!(widths.len(), names.len() + 1);
            prop_assert!(widths.iter().all(|width| *width == widths[0] && *width <= room), "{:?}", drawn);
        }
    }
}
