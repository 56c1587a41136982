//! Guesses which of the base's commits squashed a branch that others went on to change. A guess only says
//! which pull request's head to fetch, so a wrong one costs a download and nothing else.

use std::collections::HashMap;

use super::history::timeline::Timeline;
use crate::git::Logged;
use crate::model::RepoPath;

const MOST_GUESSES: usize = 3;
/// The least share of the paths, of the two together, that both must change.
const LEAST_OVERLAP: f64 = 0.1;

/// The numbers that the likeliest landings from `start` on name. `changed` are the paths of `commits`.
pub fn numbers(timeline: &Timeline, start: usize, commits: &[Logged], changed: &[RepoPath]) -> Vec<u64> {
    let mut shared: HashMap<usize, usize> = HashMap::new();
    for (at, _) in changed.iter().flat_map(|path| timeline.touching(path, start)) {
        *shared.entry(at).or_default() += 1;
    }
    let mut guesses = Vec::new();
    for (at, landing) in timeline.mainline.landings.iter().enumerate().skip(start) {
        let (Some(number), Some(tip)) = (landing.number, commits.first()) else { continue };
        let shared = shared.get(&at).copied().unwrap_or(0);
        let overlap = shared as f64 / (changed.len() + timeline.changes(at).len() - shared).max(1) as f64;
        // A forge gives a squash the pull request's author, and as a rule a subject from one of its commits.
        let has_author = commits.iter().any(|commit| commit.author == landing.author);
        let has_subject = commits.iter().any(|commit| landing.is_named_after(commit.subject()));
        let is_later = landing.committed_at >= tip.committed_at;
        if has_subject || overlap >= LEAST_OVERLAP || (has_author && shared > 0) {
            let signs = [has_subject, has_author, is_later].into_iter().filter(|sign| *sign).count();
            // Many commits change the same one file, and few the same ten.
            guesses.push((overlap * (1.0 + shared as f64).log2() + signs as f64, number));
        }
    }
    // The sort is stable, so of equals the earliest comes first.
    guesses.sort_by(|one, other| other.0.total_cmp(&one.0));
    guesses.into_iter().take(MOST_GUESSES).map(|(_, number)| number).collect()
}
