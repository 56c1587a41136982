//! A `komrad serve` on a free loopback port, and a bare HTTP client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::World;

pub const WORKTREES: &str = "/worktree.v1.WorktreeService";

pub struct Server {
    child: Child,
    pub address: String,
    pub bearer: String,
}

impl Server {
    pub fn start(world: &World, flags: &[&str]) -> Server {
        let mut command = world.komrad(&[&["serve", "--listen", "127.0.0.1:0"], flags].concat());
        let mut child = command.current_dir(world.path("repo")).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().rsplit_once("//").unwrap_or_else(|| panic!("{line}")).1.to_owned();
        let token = std::fs::read_to_string(world.state().join("token")).unwrap();
        Server { child, address, bearer: format!("Bearer {}", token.trim()) }
    }

    pub fn send_raw(&self, bytes: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(bytes).unwrap();
        stream
    }

    /// `headers` replace the usual ones of the same name.
    pub fn send(&self, path: &str, body: impl ToString, headers: &[(&str, &str)]) -> TcpStream {
        let body = body.to_string();
        let length = body.len().to_string();
        let usual = [
            ("Host", &*self.address),
            ("Content-Type", "application/json"),
            ("Content-Length", &length),
            ("Connection", "close"),
        ];
        let usual = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        let head: String = usual.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        self.send_raw(format!("POST {path} HTTP/1.1\r\n{head}\r\n{body}").as_bytes())
    }

    pub fn reply(mut stream: TcpStream) -> (u16, Value) {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("{text:?}"));
        (head[9..12].parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }

    pub fn post(&self, path: &str, body: impl ToString, headers: &[(&str, &str)]) -> (u16, Value) {
        Server::reply(self.send(path, body, headers))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::TERM);
            let _ = self.child.wait();
        }
    }
}
