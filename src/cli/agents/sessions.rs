use clap::{Args, ValueHint};

use crate::cli::draw::{BOLD, DIM, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::OsText;
use crate::model::text::counted;
use crate::ops::Operation;
use crate::ops::session::{ListSessions, SessionRow};

/// List Copilot CLI sessions by the working tree that they would launch in
#[derive(Args)]
#[command(after_help = example("komrad sessions --repo ."))]
pub struct Sessions {
    /// Only the sessions of the repository around this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    repo: Option<OsText>,
    /// Print the response of list-sessions
    #[arg(long)]
    json: bool,
}

impl Sessions {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mut listing = ListSessions { repo: self.repo }.call(context)?;
        if self.json {
            return output::json(&listing).map(|()| Exit::Success);
        }
        let place = |session: &SessionRow| session.worktree.clone().or_else(|| session.directory.clone());
        listing.sessions.sort_by_cached_key(|session| (place(session).is_none(), place(session)));

        let (mut page, mut shared) = (Page::new(), 0);
        for group in listing.sessions.chunk_by(|one, other| place(one) == place(other)) {
            let first = &group[0];
            let title = place(first).map_or_else(|| "No directory".to_owned(), format::path);
            page.line(&[
                styled(BOLD, title),
                styled(DIM, first.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default()),
            ]);
            if first.worktree.is_some() && group.len() > 1 {
                shared += 1;
                page.line(&[styled(WARN, format!("  {} sessions share this working tree", group.len()))]);
            }
            for session in group {
                let label =
                    session.label.as_ref().map(|label| format!("  labelled {label}")).unwrap_or_default();
                page.line(&[plain(format!("  {}{label}", session.id))]);
                let advisories = session.advisories.iter().flatten().map(|advisory| &advisory.message);
                if let Some(message) = advisories.chain(&session.error).next() {
                    page.sentence(styled(WARN, "    ! "), plain(message));
                }
            }
            page.line(&[]);
        }
        listing.error.iter().for_each(|error| page.sentence(styled(WARN, "? "), plain(error)));
        page.line(&[plain(format!(
            "{}; {} shared.",
            counted(listing.sessions.len(), "session"),
            counted(shared, "working tree")
        ))]);
        page.print().map(|()| Exit::Success)
    }
}
