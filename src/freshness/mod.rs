//! Reuses git's last `status` of a worktree where nothing that it depends on has changed. In any doubt git
//! is asked, and no status is ever worked out here. A removal does not come this way.
//!
//! A status depends on the entries that git looks at (`fingerprint`), and on the index, HEAD, settings and
//! rules (`surroundings`). `watching` spares a long-lived process the look at the entries, and
//! `private_index` spares git the rereading of a fresh checkout.

mod fingerprint;
mod lists;
mod moment;
mod private_index;
mod surroundings;
mod watching;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use self::fingerprint::{Fingerprint, Look};
pub use self::lists::{files_of, index, unwatched_entries};
use self::moment::Moment;
use self::private_index::PrivateIndex;
use self::surroundings::Surroundings;
pub use self::watching::Watching;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Status;
use crate::model::{Oid, OsText};
use crate::os::parallel;
use crate::worktree::OpenedWorktree;

const ANSWER: &str = "status/2";
const FINGERPRINT: &str = "fingerprint/1";

/// What is kept of the last time that git was asked.
#[derive(Serialize, Deserialize)]
struct Answer {
    surroundings: u128,
    fingerprint: u128,
    status: Status,
    /// Whether the status holds for as long as those two digests do.
    holds: bool,
    /// The worktree has something that no fingerprint covers.
    is_opaque: bool,
    /// The digest of its attribute files, if a private index would pay.
    wants_index: Option<u128>,
}

/// What `git status` says of the worktree. It is found once for each `opened`, which lasts for one call.
pub fn status(context: &Context, opened: &OpenedWorktree) -> Result<Status> {
    opened.status.get_or_init(|| find(context, opened)).clone()
}

fn find(context: &Context, opened: &OpenedWorktree) -> Result<Status> {
    watching::follow_refs(context, opened);
    let plainly = || Ok(opened.git.status_and_head(None)?.0);
    let Some(surroundings) = Surroundings::read(context, opened) else { return plainly() };
    let last = context.cache.get::<Answer>(ANSWER, &OsText::new(&opened.dir));
    match last.filter(|last| last.surroundings == surroundings.digest) {
        Some(Answer { holds: true, status, fingerprint, .. })
            if still_holds(context, opened, fingerprint) =>
        {
            Ok(status)
        }
        // Another look would serve only to tell a watcher of new folders.
        Some(Answer { is_opaque: true, fingerprint, .. })
            if context.watcher.as_ref().is_none_or(|watcher| watcher.is_still(&opened.dir, fingerprint)) =>
        {
            plainly()
        }
        last => ask_git(context, opened, &surroundings, last),
    }
}

fn still_holds(context: &Context, opened: &OpenedWorktree, digest: u128) -> bool {
    if context.watcher.as_ref().is_some_and(|watcher| watcher.is_still(&opened.dir, digest)) {
        return true;
    }
    let fingerprint = context.cache.get::<Fingerprint>(FINGERPRINT, &OsText::new(&opened.dir));
    fingerprint
        .filter(|fingerprint| fingerprint.digest() == digest)
        .is_some_and(|fingerprint| watching::confirm(context, &opened.dir, &fingerprint))
}

fn ask_git(
    context: &Context,
    opened: &OpenedWorktree,
    surroundings: &Surroundings,
    last: Option<Answer>,
) -> Result<Status> {
    let start = Moment::now();
    let wants_index = last.as_ref().and_then(|last| last.wants_index);
    let private = wants_index.and_then(|rules| PrivateIndex::open(context, opened, surroundings, rules));
    let through_private = match private {
        Some(private) => {
            let found = contain(survey(context, opened, surroundings, Some(&private)))?.ok();
            let is_sound = private.keep_if_sound(found.as_ref().map(|(_, _, look)| look));
            found.filter(|_| is_sound)
        }
        None => None,
    };
    let (status, head, look) = match (through_private, last) {
        (Some(found), _) => found,
        (None, Some(last)) => survey_again(context, opened, surroundings, &last.status)?,
        (None, None) => survey(context, opened, surroundings, None)?,
    };

    // The look shows what git saw only if it met no change as late as git's start. One that it missed
    // keeps the fingerprint from ever matching.
    let holds = !look.is_opaque
        && status.incomplete.is_none()
        && head == opened.head.commit
        && start.is_well_after(look.last_change)
        && surroundings.stood_still(context, opened, start);
    let key = OsText::new(&opened.dir);
    let answer = Answer {
        surroundings: surroundings.digest,
        fingerprint: look.fingerprint.digest(),
        status,
        holds,
        is_opaque: look.is_opaque,
        wants_index: private_index::would_pay(&look).then_some(look.attributes),
    };
    if holds {
        context.cache.put(FINGERPRINT, &key, &look.fingerprint);
    }
    context.cache.put(ANSWER, &key, &answer);
    watching::follow_files(context, &opened.dir, &look, start);
    Ok(answer.status)
}

/// Git's answer and the commit that it was measured from, then a look at all that git did not pass over.
fn survey(
    context: &Context,
    opened: &OpenedWorktree,
    surroundings: &Surroundings,
    private: Option<&PrivateIndex>,
) -> Result<(Status, Option<Oid>, Look)> {
    let (status, head) = opened.git.status_and_head(private.map(PrivateIndex::path))?;
    let look = Look::take(&opened.dir, &status, surroundings.index.modified, &context.deadline)?;
    Ok((status, head, look))
}

/// What is ignored seldom changes, so the look goes by the `last` answer and is taken while git runs.
fn survey_again(
    context: &Context,
    opened: &OpenedWorktree,
    surroundings: &Surroundings,
    last: &Status,
) -> Result<(Status, Option<Oid>, Look)> {
    let look_by = |status| Look::take(&opened.dir, status, surroundings.index.modified, &context.deadline);
    let (answer, look) = parallel::both(|| opened.git.status_and_head(None), || look_by(last));
    let (status, head) = answer?;
    let look = if status.ignored == last.ignored { look? } else { look_by(&status)? };
    Ok((status, head, look))
}

fn digest_of(value: &impl Serialize) -> u128 {
    xxh3_128(&postcard::to_stdvec(value).expect("plain values can be written"))
}
