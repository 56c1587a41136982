//! The commands that start a server.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use clap::Args;

use super::example;
use crate::error::Result;
use crate::server;

/// Serve the operations over HTTP: Connect's JSON protocol, and MCP at /mcp
///
/// It also keeps sizes and agents' states fresh. Your own programs can read without a token. Other users,
/// and operations that change things, need the bearer token in the file `token` of komrad's state folder.
#[derive(Args)]
#[command(after_help = example("komrad serve --require-token"))]
pub struct ServeArgs {
    /// The address to listen on; off loopback, every call needs the token
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8787", value_parser = parse_address)]
    listen: SocketAddr,
    /// Ask for the token on your own reads too, as behind a proxy or a tunnel
    #[arg(long)]
    require_token: bool,
    /// Also accept this name in the Host header
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| "write it like 127.0.0.1:8787".to_owned())
}

impl ServeArgs {
    pub fn run(self, timeout: Duration) -> Result<()> {
        server::serve(server::Options {
            listen: self.listen,
            require_token: self.require_token,
            more_hosts: self.allow_host,
            timeout,
        })
    }
}

/// Serve the operations as MCP tools on standard input and output
#[derive(Args)]
#[command(after_help = example("claude mcp add --scope user komrad -- komrad mcp"))]
pub struct McpArgs {
    /// Also offer the tools that change things; they never take force or allow
    #[arg(long)]
    allow_writes: bool,
}

impl McpArgs {
    pub fn run(self, timeout: Duration) -> Result<()> {
        server::serve_mcp_on_stdio(self.allow_writes, timeout)
    }
}
