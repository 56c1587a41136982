//! A stand-in for GitHub and GitLab on local sockets, which the real `gh` and `glab` talk to. It knows the
//! shape of komrad's queries, and has not been compared with either service.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use regex::Regex;

use crate::support::*;

pub const HOST: &str = "forge.test";

#[derive(Clone, Default)]
pub struct Proposed {
    pub branch: String,
    pub head: String,
    pub commits: Vec<String>,
    pub former_heads: Vec<String>,
    /// `OPEN`, `MERGED` or `CLOSED`.
    pub state: &'static str,
    pub fork_owner: Option<&'static str>,
    pub title: &'static str,
}

#[derive(Default)]
pub struct Served {
    /// Each one's number is its place, from 1.
    pub pull_requests: Vec<Proposed>,
    pub requests: usize,
    /// An HTTP status to answer with, or 0 for no answer at all.
    pub failure: Option<u16>,
}

pub struct Forge {
    pub served: Arc<Mutex<Served>>,
    _runtime: tokio::sync::oneshot::Sender<()>,
}

impl Forge {
    /// Logs `program` in, and gives origin the forge's address. Git still reaches it on the disk.
    pub fn start(w: &mut World, program: &str) -> Forge {
        let served = Arc::<Mutex<Served>>::default();
        let router = Router::new().fallback(answer).with_state(served.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let socket = w.path("forge.sock");
        let (tcp, unix) = runtime.block_on(async {
            (
                tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(),
                tokio::net::UnixListener::bind(&socket).unwrap(),
            )
        });
        let address = tcp.local_addr().unwrap();
        let (stop, stopped) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            runtime.spawn(axum::serve(tcp, router.clone()).into_future());
            runtime.spawn(axum::serve(unix, router).into_future());
            let _ = runtime.block_on(stopped);
        });
        w.write("home/.config/gh/config.yml", format!("version: \"1\"\nhttp_unix_socket: {socket}\n"));
        let (file, login) = match program {
            "gh" => ("gh/hosts.yml", format!("{HOST}:\n  user: tester\n  oauth_token: secret\n")),
            _ => (
                "glab-cli/config.yml",
                format!(
                    "hosts:\n  {HOST}:\n    token: secret\n    api_protocol: http\n    api_host: {address}\n"
                ),
            ),
        };
        w.write(format!("home/.config/{file}"), login);
        w.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", w.path("no-keyring")));
        w.sh(&format!(
            r#"chmod -R go= home/.config; cd repo; git remote set-url origin git@{HOST}:team/shop.git
            git config "url.$ROOT/origin.git.insteadOf" git@{HOST}:team/shop.git"#
        ));
        Forge { served, _runtime: stop }
    }

    /// `head` is a revision in origin.
    pub fn add(&self, w: &World, branch: &str, head: &str, state: &'static str) {
        let commits = w.sh(&format!("git -C origin.git rev-list {head} ^main"));
        let commits = Vec::from_iter(commits.lines().map(String::from));
        let proposed = Proposed {
            branch: branch.into(),
            head: commits[0].clone(),
            commits,
            state,
            ..Proposed::default()
        };
        self.served.lock().unwrap().pull_requests.push(proposed);
    }

    pub fn change(&self, number: usize, change: impl FnOnce(&mut Proposed)) {
        change(&mut self.served.lock().unwrap().pull_requests[number - 1]);
    }

    pub fn requests(&self) -> usize {
        self.served.lock().unwrap().requests
    }
}

async fn answer(
    State(served): State<Arc<Mutex<Served>>>,
    uri: Uri,
    body: String,
) -> (StatusCode, [(&'static str, &'static str); 1], String) {
    let (failure, all) = {
        let mut served = served.lock().unwrap();
        served.requests += 1;
        (served.failure, Vec::from_iter((1..).zip(served.pull_requests.clone())))
    };
    let request: Value = serde_json::from_str(&body).unwrap_or_default();
    let answer = match (failure, uri.path().strip_suffix("/versions")) {
        (Some(0), _) => std::future::pending().await,
        (Some(_), _) => json!({ "message": "not today" }),
        (None, Some(path)) => {
            let (_, proposed) = &all[path.rsplit('/').next().unwrap().parse::<usize>().unwrap() - 1];
            proposed
                .former_heads
                .iter()
                .chain([&proposed.head])
                .map(|it| json!({ "head_commit_sha": it }))
                .collect()
        }
        (None, None) if uri.path().contains("/repository/commits/") => {
            let holds = |it: &Proposed| it.commits.iter().any(|commit| uri.path().contains(commit));
            all.iter().filter(|(_, it)| holds(it)).map(|(number, _)| json!({ "iid": number })).collect()
        }
        (None, None) if request["variables"]["path"] == "team/shop" => gitlab(&request["variables"], &all),
        (None, None) => github(&request, &all),
    };
    (
        StatusCode::from_u16(failure.unwrap_or(200)).unwrap(),
        [("content-type", "application/json")],
        answer.to_string(),
    )
}

fn github(request: &Value, all: &[(usize, Proposed)]) -> Value {
    let node = |(number, it): &(usize, Proposed)| {
        let pushes =
            Vec::from_iter(it.former_heads.iter().map(|oid| json!({ "beforeCommit": { "oid": oid } })));
        json!({
            "number": number, "url": format!("https://{HOST}/team/shop/pull/{number}"), "title": it.title,
            "baseRefName": "main", "state": it.state, "reviewDecision": "APPROVED",
            "statusCheckRollup": { "state": "ERROR" }, "headRefName": it.branch, "headRefOid": it.head,
            "isCrossRepository": it.fork_owner.is_some(), "timelineItems": { "nodes": pushes },
            "headRepositoryOwner": { "login": it.fork_owner.unwrap_or("team") },
        })
    };
    let lookup = Regex::new(r#"(a\d+): (\w+)\(\w+: [$"]?(\w+).*?(?:first: (\d+)|\n)"#).unwrap();
    let mut repository = json!({});
    for found in lookup.captures_iter(request["query"].as_str().unwrap()) {
        let page = |is_it: &dyn Fn(&Proposed) -> bool| {
            let newest = all.iter().rev().filter(|(_, it)| is_it(it)).take(found[4].parse().unwrap());
            json!({ "nodes": Vec::from_iter(newest.map(node)) })
        };
        repository[&found[1]] = match &found[2] {
            "pullRequests" => page(&|it| request["variables"][&found[3]] == it.branch),
            "pullRequest" => node(&all[found[3].parse::<usize>().unwrap() - 1]),
            _ => {
                json!({ "associatedPullRequests": page(&|it| it.state != "CLOSED" && it.commits.contains(&found[3].into())) })
            }
        };
    }
    json!({ "data": { "repository": repository } })
}

fn gitlab(variables: &Value, all: &[(usize, Proposed)]) -> Value {
    let asks = |filter: &str, value: String| {
        variables[filter].as_array().is_some_and(|it| it.contains(&value.into()))
    };
    let wanted = all
        .iter()
        .filter(|(number, it)| asks("sourceBranches", it.branch.clone()) || asks("iids", number.to_string()));
    let node = |(number, it): &(usize, Proposed)| {
        json!({
            "iid": number.to_string(), "webUrl": format!("https://{HOST}/team/shop/-/merge_requests/{number}"),
            "title": it.title, "targetBranch": "main", "state": it.state.to_lowercase().replace("open", "opened"),
            "headPipeline": { "status": "FAILED" }, "approvedBy": { "nodes": [{ "id": "1" }] },
            "sourceBranch": it.branch, "diffHeadSha": it.head, "targetProjectId": 1,
            "sourceProjectId": 1 + u8::from(it.fork_owner.is_some()),
            "sourceProject": { "fullPath": format!("{}/shop", it.fork_owner.unwrap_or("team")) },
        })
    };
    json!({ "data": { "project": { "mergeRequests": { "nodes": Vec::from_iter(wanted.map(node)) } } } })
}
