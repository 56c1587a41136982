//! What `list` and `show` say of conflicts.

use std::collections::HashMap;

use crate::cli::conflicts::{listed, name};
use crate::cli::draw::{BAD, Text, WARN, plain, styled};
use crate::conflicts::{self, Forecast, Question};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{Detail, ListingRow, OsText};

/// The forecast beside a listing. It has a time limit of its own, and its failure leaves the rest standing.
pub struct Outlook {
    forecast: Result<Forecast>,
    rivals: HashMap<OsText, usize>,
}

impl Outlook {
    pub fn beside(
        context: &Context,
        repo: Option<&OsText>,
        rows: &[ListingRow],
        base: Option<&OsText>,
    ) -> Outlook {
        let details = rows.iter().filter_map(|row| Some((row.worktree.dir.path(), row.detail.as_ref()?)));
        let forecast = match details.clone().any(|(_, detail)| has_work(detail)) {
            true => conflicts::of_repository(
                &context.renewed(),
                repo.map(OsText::path),
                &Question::after(base, details),
            ),
            false => Ok(Forecast::default()),
        };
        let mut rivals = HashMap::new();
        for dir in forecast.iter().flat_map(|forecast| &forecast.pairs).flat_map(|pair| &pair.dirs) {
            *rivals.entry(dir.clone()).or_default() += 1;
        }
        Outlook { forecast, rivals }
    }

    /// Empty where there is nothing to say, so that the column is usually left out.
    pub fn cell(&self, row: &ListingRow) -> Text {
        let dir = &row.worktree.dir;
        let with_base = self.forecast.as_ref().is_ok_and(|forecast| !forecast.base_paths(dir).is_empty());
        match (with_base, self.rivals.get(dir)) {
            (true, None) => styled(BAD, "base"),
            (true, Some(count)) => styled(BAD, format!("base+{count}")),
            (false, Some(count)) => styled(BAD, count),
            (false, None) if self.why_unknown(row).is_some() => styled(WARN, "?"),
            (false, None) => plain(""),
        }
    }

    /// A row that is unmeasured or part-way says so already.
    pub fn why_unknown(&self, row: &ListingRow) -> Option<&str> {
        row.detail.as_ref().filter(|detail| has_work(detail) && detail.part_way.is_none())?;
        match &self.forecast {
            Ok(forecast) => forecast.why_unknown(&row.worktree.dir),
            Err(error) => Some(&error.message),
        }
    }

    pub fn has_conflicts(&self) -> bool {
        self.forecast.as_ref().is_ok_and(|forecast| forecast.pairs.len() + forecast.with_base.len() > 0)
    }
}

fn has_work(detail: &Detail) -> bool {
    let landed = detail.standing.as_ref().and_then(|standing| standing.landed.as_ref());
    landed.zip(detail.uncommitted.as_ref()).is_some_and(|(landed, paths)| !landed.landed || paths.count() > 0)
}

/// For `show`: a summary, and a line for each conflict. `None` where the worktree has no work.
pub fn of_one(
    context: &Context,
    dir: &OsText,
    detail: &Detail,
    base: Option<&OsText>,
) -> Option<(String, Vec<String>)> {
    if !has_work(detail) {
        return None;
    }
    let question = Question::after(base, [(dir.path(), detail)]);
    let forecast = match conflicts::of_worktree(&context.renewed(), dir.path(), &question) {
        Ok(forecast) => forecast,
        Err(error) => return Some((format!("unknown: {}", error.message), Vec::new())),
    };
    let with_base =
        Some((detail.base_ref.to_string(), forecast.base_paths(dir))).filter(|(_, paths)| !paths.is_empty());
    let rivals = forecast.rivals(dir).map(|(other, paths)| (name(&forecast, other), paths));
    let lines: Vec<String> = with_base
        .into_iter()
        .chain(rivals)
        .map(|(other, paths)| format!("with {other}: {}", listed(paths)))
        .collect();
    let found = if lines.is_empty() { "none".to_owned() } else { lines.len().to_string() };
    let summary = match (forecast.why_unknown(dir), forecast.unknown.len()) {
        (Some(reason), _) => format!("unknown: {reason}"),
        (None, 0) => found,
        (None, count) => format!("{found}; {} could not be judged", counted(count, "other worktree")),
    };
    Some((summary, lines))
}
