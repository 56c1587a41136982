//! GitLab: one GraphQL query takes many names. A lookup by commit takes a request each.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Forge, ForgeRecord, Found, Lookup, nodes, oid, text};
use crate::error::{Result, contain};
use crate::model::{Checks, Oid, PullRequestState, RefName, Review, Timestamp};

const NAMES_IN_A_REQUEST: usize = 100;
/// Of a hundred merge requests each, the newest first.
const MOST_PAGES: usize = 2;
/// With more tips than this that no name has led to, none is asked about.
const MOST_COMMITS: usize = 2;

const FIELDS: &str = "iid webUrl title targetBranch state draft headPipeline { status } detailedMergeStatus \
    approvedBy(first: 1) { nodes { id } } sourceBranch diffHeadSha mergeCommitSha sourceProjectId targetProjectId \
    sourceProject { fullPath }";

pub fn look_up(forge: &Forge, lookups: &[Lookup], found: &mut Found) -> Result<()> {
    let (mut names, mut numbers, mut commits) = (Vec::new(), Vec::new(), Vec::new());
    for lookup in lookups {
        match lookup {
            Lookup::Branch(name) => names.push(name.to_string()),
            Lookup::Number(number) => numbers.push(number.to_string()),
            Lookup::Commit(commit) => commits.push(*commit),
        }
    }
    for names in names.chunks(NAMES_IN_A_REQUEST) {
        let records = ask(forge, "sourceBranches", names)?;
        found.extend(records.into_iter().map(|record| (Lookup::Branch(record.branch.clone()), record)));
    }
    commits.retain(|commit| found.iter().all(|(_, record)| record.head != *commit));
    for commit in commits.iter().filter(|_| commits.len() <= MOST_COMMITS) {
        // A commit that was never pushed gets a 404.
        let holders = contain(list(forge, &format!("repository/commits/{commit}/merge_requests")))?;
        let holders = holders.unwrap_or_default().into_iter().filter_map(|holder| holder["iid"].as_u64());
        numbers.extend(holders.map(|number| number.to_string()));
    }
    for numbers in numbers.chunks(NAMES_IN_A_REQUEST) {
        let records = ask(forge, "iids", numbers)?;
        found.extend(records.into_iter().map(|record| (Lookup::Number(record.number), record)));
    }
    Ok(())
}

fn ask(forge: &Forge, filter: &str, values: &[String]) -> Result<Vec<ForgeRecord>> {
    let query = format!(
        "query($path: ID!, ${filter}: [String!], $after: String) {{ project(fullPath: $path) {{ \
         mergeRequests({filter}: ${filter}, sort: CREATED_DESC, first: 100, after: $after) \
         {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {FIELDS} }} }} }} }}"
    );
    let (mut records, mut after) = (Vec::new(), Value::Null);
    for _ in 0..MOST_PAGES {
        let variables = json!({ "path": forge.project.path, filter: values, "after": after });
        let page = &forge.client.graphql(&query, variables, "project/mergeRequests")?;
        records.extend(nodes(page).iter().filter_map(|node| record(forge, node)));
        after = page["pageInfo"]["endCursor"].clone();
        if page["pageInfo"]["hasNextPage"] != true {
            break;
        }
    }
    Ok(records)
}

/// The head that a merge request had after each push. Only the REST API has them.
pub fn versions(forge: &Forge, number: u64) -> Result<Vec<Oid>> {
    let versions = list(forge, &format!("merge_requests/{number}/versions"))?;
    Ok(versions.iter().filter_map(|version| oid(&version["head_commit_sha"])).collect())
}

fn list(forge: &Forge, path: &str) -> Result<Vec<Value>> {
    let project = utf8_percent_encode(&forge.project.path, NON_ALPHANUMERIC);
    forge.client.rest_list(&format!("projects/{project}/{path}"))
}

fn record(forge: &Forge, node: &Value) -> Option<ForgeRecord> {
    let fork = node["sourceProject"]["fullPath"]
        .as_str()
        .filter(|_| node["sourceProjectId"] != node["targetProjectId"]);
    Some(ForgeRecord {
        number: node["iid"].as_str()?.parse().ok()?,
        url: text(&node["webUrl"]),
        title: text(&node["title"]),
        base: RefName::new(text(&node["targetBranch"])),
        state: match node["state"].as_str()? {
            "merged" => PullRequestState::Merged,
            "closed" => PullRequestState::Closed,
            _ if node["draft"] == true => PullRequestState::Draft,
            _ => PullRequestState::Open,
        },
        checks: match node["headPipeline"]["status"].as_str() {
            Some("SUCCESS") => Some(Checks::Passing),
            Some("FAILED" | "CANCELED" | "CANCELING") => Some(Checks::Failing),
            None | Some("SKIPPED") => None,
            Some(_) => Some(Checks::Pending),
        },
        // `approved` would be true wherever no approval is required.
        review: match node["detailedMergeStatus"].as_str() {
            Some("REQUESTED_CHANGES") => Some(Review::ChangesRequested),
            Some("NOT_APPROVED") => Some(Review::Required),
            _ => nodes(&node["approvedBy"]).first().map(|_| Review::Approved),
        },
        checked_at: Timestamp::now(),
        branch: RefName::new(text(&node["sourceBranch"])),
        head: oid(&node["diffHeadSha"])?,
        former_heads: Vec::new(),
        merge_commit: oid(&node["mergeCommitSha"]),
        is_strangers: forge.is_stranger(fork.and_then(|path| Some(path.rsplit_once('/')?.0))),
    })
}
