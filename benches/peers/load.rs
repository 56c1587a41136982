//! A bounded load on a loopback server, while other processes commit in its worktrees and call the
//! command line. It reads /proc, so it is for Linux.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::stage::{Stage, komrad};
use crate::workloads::{self, Shape};

const CLIENTS: usize = 32;
const CALLS: usize = 5000;
const WORKTREES: usize = 4;
const LONGEST: Duration = Duration::from_secs(600);

#[derive(Default)]
struct Tally {
    done: AtomicUsize,
    failed: AtomicUsize,
}

impl Tally {
    fn count(&self, succeeded: bool) {
        self.done.fetch_add(1, Relaxed);
        self.failed.fetch_add(usize::from(!succeeded), Relaxed);
    }
}

/// One call in ten is a listing with detail, and one goes through MCP.
fn call(stage: &Stage, address: &str, number: usize) -> std::io::Result<bool> {
    let get = serde_json::json!({ "dir": stage.path(format!("w{}", number % WORKTREES)) });
    let tool = serde_json::json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "get_worktree", "arguments": get } });
    let (path, body) = match number % 10 {
        0 => ("/worktree.v1.WorktreeService/ListWorktrees", r#"{"detail": true}"#.to_owned()),
        1 => ("/mcp", tool.to_string()),
        _ => ("/worktree.v1.WorktreeService/GetWorktree", get.to_string()),
    };
    let headers =
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\nConnection: close";
    let (mut stream, mut reply) = (TcpStream::connect(address)?, String::new());
    stream.write_all(
        format!(
            "POST {path} HTTP/1.1\r\nHost: {address}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .as_bytes(),
    )?;
    stream.read_to_string(&mut reply)?;
    let whole = reply.starts_with("HTTP/1.1 200")
        && reply.contains("\"landedCommits\"")
        && !reply.contains("\"error\"");
    if !whole {
        eprintln!("{reply}");
    }
    Ok(whole)
}

/// Resident megabytes and open descriptors.
fn footprint(pid: u32) -> (f64, usize) {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let resident = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<f64>().ok());
    (resident.unwrap() * 1024.0 / 1e6, std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count())
}

pub fn run() {
    let stage = &workloads::generated(Shape { files: 200, commits: 50, branches: WORKTREES });
    let server = stage.serve();
    let (address, pid) = (&server.address, server.child.id());
    let idle = footprint(pid);

    let [calls, commits, commands] = &[(); 3].map(|()| Tally::default());
    let (next, latencies, samples, start) =
        (AtomicUsize::new(0), Mutex::new(Vec::new()), Mutex::new(Vec::new()), Instant::now());
    let is_running = || next.load(Relaxed) < CALLS && start.elapsed() < LONGEST;
    let client = || {
        while let number @ ..CALLS = next.fetch_add(1, Relaxed)
            && start.elapsed() < LONGEST
        {
            let sent = Instant::now();
            calls.count(call(stage, address, number).unwrap_or(false));
            latencies.lock().unwrap().push(sent.elapsed());
            if number % 20 == 0 {
                samples.lock().unwrap().push(footprint(pid));
            }
        }
    };
    let bystander = |tally: &Tally, script: &str| {
        while is_running() {
            tally.count(
                stage.command(&["sh", "-ec", script]).stdout(Stdio::null()).status().unwrap().success(),
            );
            std::thread::sleep(Duration::from_millis(500));
        }
    };
    std::thread::scope(|scope| {
        (0..CLIENTS).for_each(|_| drop(scope.spawn(client)));
        for worktree in 0..WORKTREES {
            scope.spawn(move || {
                // Amending keeps the branch at one length, so that a late call is as much work as an early one.
                let commit = "echo $$ > notes; git add notes; git commit -q --amend -m more";
                bystander(commits, &format!("cd ../w{worktree}; {commit}"))
            });
        }
        scope.spawn(|| {
            bystander(commands, &format!("'{0}' rpc get-worktree --dir ../w0; '{0}' list", komrad()))
        });
    });
    let (elapsed, after) = (start.elapsed(), footprint(pid));

    let mut latencies = latencies.into_inner().unwrap();
    latencies.sort();
    let percentile = |share: usize| latencies[latencies.len() * share / 100];
    println!(
        "load: {CLIENTS} clients for {elapsed:.0?}; median {:.0?}, 99th percentile {:.0?}",
        percentile(50),
        percentile(99)
    );
    for (name, tally) in [("calls", calls), ("commits", commits), ("command lines", commands)] {
        println!("  {name:14} {:5} done, {} failed", tally.done.load(Relaxed), tally.failed.load(Relaxed));
    }
    let samples = samples.into_inner().unwrap();
    let mean = |part: &[(f64, usize)]| {
        part.iter().fold((0.0, 0), |sum, sample| (sum.0 + sample.0 / part.len() as f64, sum.1.max(sample.1)))
    };
    let fifths = samples
        .chunks(samples.len().div_ceil(5))
        .map(mean)
        .enumerate()
        .map(|(index, sample)| (format!("fifth {}", index + 1), sample));
    for (when, (megabytes, descriptors)) in
        [("before".to_owned(), idle)].into_iter().chain(fifths).chain([("after".to_owned(), after)])
    {
        println!("  {when:14} {megabytes:5.1} MB on average, at most {descriptors} descriptors");
    }
    assert!(
        [calls, commits, commands].iter().all(|tally| tally.failed.load(Relaxed) == 0),
        "something failed under load"
    );
}
