//! GitHub and GitHub Enterprise: one GraphQL query, with an alias for each lookup.

use serde_json::{Value, json};

use super::{Forge, ForgeRecord, Found, Lookup, nodes, oid, text};
use crate::error::Result;
use crate::model::{Checks, PullRequestState, RefName, Review, Timestamp};
use crate::os::parallel;

/// A branch takes two lookups as a rule, and three at most.
const LOOKUPS_IN_A_REQUEST: usize = 100;
/// A query that takes GitHub too long gets a 502. It is halved, down to this.
const FEWEST_LOOKUPS: usize = 25;
const FIRST_PAGE: usize = 5;
/// Strangers' forks can crowd a name such as `fix`. So many of those names are asked about once more.
const MOST_CROWDED: usize = 10;
const WHOLE_PAGE: usize = 100;

const FIELDS: &str = "fragment Fields on PullRequest { number url title baseRefName state isDraft reviewDecision \
    statusCheckRollup { state } headRefName headRefOid isCrossRepository headRepositoryOwner { login } \
    mergeCommit { oid } }";
const FORCED_PUSHES: &str = "timelineItems(itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT], last: 20) \
    { nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } } }";

pub fn look_up(forge: &Forge, lookups: &[Lookup], found: &mut Found) -> Result<()> {
    let batches: Vec<&[Lookup]> = lookups.chunks(LOOKUPS_IN_A_REQUEST).collect();
    let mut outcome = Ok(());
    for answer in parallel::map_on(3, &batches, |batch| ask(forge, batch, FIRST_PAGE)) {
        outcome = outcome.and(answer.map(|answer| found.extend(answer)));
    }
    let is_crowded = |lookup: &&Lookup| {
        let theirs = Vec::from_iter(found.iter().filter(|(by, _)| by == *lookup));
        theirs.len() >= FIRST_PAGE && theirs.iter().all(|(_, record)| record.is_strangers)
    };
    let names = lookups.iter().filter(|lookup| matches!(lookup, Lookup::Branch(_)));
    let crowded: Vec<Lookup> = names.filter(is_crowded).take(MOST_CROWDED).cloned().collect();
    if outcome.is_ok() && !crowded.is_empty() {
        found.extend(ask(forge, &crowded, WHOLE_PAGE)?);
    }
    outcome
}

fn ask(forge: &Forge, lookups: &[Lookup], page: usize) -> Result<Found> {
    let (query, variables) = query(&forge.project.path, lookups, page);
    let repository = match forge.client.graphql(&query, variables, "repository") {
        Err(error) if error.message.contains("HTTP 502") && lookups.len() >= 2 * FEWEST_LOOKUPS => {
            let (first, second) = lookups.split_at(lookups.len() / 2);
            return Ok([ask(forge, first, page)?, ask(forge, second, page)?].concat());
        }
        answer => answer?,
    };
    let mut found = Vec::new();
    for project in [&repository, &repository["parent"]] {
        for (index, lookup) in lookups.iter().enumerate() {
            let answer = &project[format!("a{index}")];
            let pull_requests = match lookup {
                Lookup::Branch(_) => nodes(answer),
                Lookup::Number(_) => std::slice::from_ref(answer),
                Lookup::Commit(_) => nodes(&answer["associatedPullRequests"]),
            };
            found
                .extend(pull_requests.iter().filter_map(|node| Some((lookup.clone(), record(forge, node)?))));
        }
    }
    Ok(found)
}

/// A name travels as a variable, so it is never part of the query. A fork's pull requests are its parent's.
fn query(path: &str, lookups: &[Lookup], page: usize) -> (String, Value) {
    let (owner, name) = path.rsplit_once('/').unwrap_or_default();
    let mut variables = json!({ "owner": owner, "name": name });
    let (mut declared, mut aliases) = (String::new(), String::new());
    for (index, lookup) in lookups.iter().enumerate() {
        let field = match lookup {
            Lookup::Branch(branch) => {
                variables[format!("b{index}")] = branch.to_string().into();
                declared += &format!(", $b{index}: String!");
                format!(
                    "pullRequests(headRefName: $b{index}, first: {page}, \
                     orderBy: {{field: CREATED_AT, direction: DESC}}) {{ nodes {{ ...Fields {FORCED_PUSHES} }} }}"
                )
            }
            Lookup::Number(number) => {
                format!("pullRequest(number: {number}) {{ ...Fields {FORCED_PUSHES} }}")
            }
            Lookup::Commit(commit) => format!(
                "object(expression: \"{commit}\") {{ ... on Commit {{ associatedPullRequests(first: {page}, \
                 orderBy: {{field: CREATED_AT, direction: DESC}}) {{ nodes {{ ...Fields }} }} }} }}"
            ),
        };
        aliases += &format!("a{index}: {field}\n");
    }
    let query = format!(
        "query($owner: String!, $name: String!{declared}) \
         {{ repository(owner: $owner, name: $name) {{ ...Lookups parent {{ ...Lookups }} }} }}\n\
         fragment Lookups on Repository {{\n{aliases}}}\n{FIELDS}"
    );
    (query, variables)
}

fn record(forge: &Forge, node: &Value) -> Option<ForgeRecord> {
    let fork_owner =
        node["headRepositoryOwner"]["login"].as_str().filter(|_| node["isCrossRepository"] == true);
    let pushes = nodes(&node["timelineItems"]).iter();
    Some(ForgeRecord {
        number: node["number"].as_u64()?,
        url: text(&node["url"]),
        title: text(&node["title"]),
        base: RefName::new(text(&node["baseRefName"])),
        state: match node["state"].as_str()? {
            "MERGED" => PullRequestState::Merged,
            "CLOSED" => PullRequestState::Closed,
            _ if node["isDraft"] == true => PullRequestState::Draft,
            _ => PullRequestState::Open,
        },
        checks: match node["statusCheckRollup"]["state"].as_str() {
            Some("SUCCESS") => Some(Checks::Passing),
            Some("FAILURE" | "ERROR") => Some(Checks::Failing),
            other => other.map(|_| Checks::Pending),
        },
        review: match node["reviewDecision"].as_str() {
            Some("APPROVED") => Some(Review::Approved),
            Some("CHANGES_REQUESTED") => Some(Review::ChangesRequested),
            Some("REVIEW_REQUIRED") => Some(Review::Required),
            _ => None,
        },
        checked_at: Timestamp::now(),
        branch: RefName::new(text(&node["headRefName"])),
        head: oid(&node["headRefOid"])?,
        former_heads: pushes.filter_map(|push| oid(&push["beforeCommit"]["oid"])).collect(),
        merge_commit: oid(&node["mergeCommit"]["oid"]),
        is_strangers: forge.is_stranger(fork_owner),
    })
}
