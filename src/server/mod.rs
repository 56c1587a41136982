//! The doors that stay open: Connect over HTTP, and MCP over HTTP or standard input and output.
//! Nothing outside this module knows of tokio.

mod background;
mod calls;
mod connect;
mod guards;
mod listener;
mod long_heads;
mod mcp;
mod query;
mod reply;
mod stdio;
mod token;
mod trim;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Router, middleware};
use rmcp::ServiceExt;
use tokio::sync::Notify;

use self::calls::Calls;
use self::guards::Guards;
use self::mcp::{Tools, Writes};
use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::os::{Deadline, signals};
use crate::status::Watching;

/// For a request's head, for its body, and for a client to take more of its answer.
const STALL: Duration = Duration::from_secs(10);

pub struct Options {
    pub listen: SocketAddr,
    pub require_token: bool,
    pub more_hosts: Vec<String>,
    /// The most that a read may take.
    pub timeout: Duration,
}

pub fn serve(options: Options) -> Result<()> {
    let context = Context::open(Deadline::after(options.timeout))?;
    run(async {
        let stop = stop_signal()?;
        let listener = listener::bind(options.listen).await?;
        let address = listener.local_addr().cannot("listen on", options.listen.to_string())?;
        let guards = Guards::new(&options, token::load_or_create(&context)?);
        let calls = Calls::new(options.timeout, Some(Watching::start()));
        let routes: Router = connect::routes(&calls).route_service("/mcp", mcp::over_http(&calls));
        let app = routes
            .layer(middleware::from_fn_with_state(Arc::new(guards), guards::admit))
            .layer(middleware::map_response(reply::keep_private));
        let background = background::start(options.timeout);
        eprintln!("komrad is listening on http://{address}");

        let connections = listener::accept_until(listener, app, stop).await;
        let answered = tokio::spawn(connections.shutdown());
        calls.finish().await;
        background.stop();
        // The work is done. A client that is slow to take its answer does not hold up the exit.
        let _ = tokio::time::timeout(Duration::from_secs(2), answered).await;
        Ok(())
    })
}

pub fn serve_mcp_on_stdio(allow_writes: bool, timeout: Duration) -> Result<()> {
    run(async {
        let stop = stop_signal()?;
        // Every agent starts one of these, and together they would use up the watches.
        let calls = Calls::new(timeout, None);
        let tools = Tools::new(&calls, if allow_writes { Writes::Allowed } else { Writes::Never });
        let session = async {
            match tools.serve(stdio::transport()).await {
                Ok(running) => {
                    running.waiting().await.map(drop).map_err(|panic| Code::Internal.with(panic.to_string()))
                }
                Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => {
                    Err(Code::InvalidArgument.with(format!("the MCP client did not initialise: {error}")))
                }
            }
        };
        let outcome = tokio::select! {
            outcome = session => outcome,
            () = stop => Ok(()),
        };
        calls.finish().await;
        outcome
    })
}

/// One thread is enough for the sockets, since every call runs on a thread of its own.
fn run(main: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start", "the server")?;
    let outcome = runtime.block_on(main);
    // Dropping it would wait for a read of standard input.
    runtime.shutdown_background();
    outcome
}

fn stop_signal() -> Result<impl Future<Output = ()>> {
    let asked = Arc::new(Notify::new());
    let asking = asked.clone();
    signals::on_request_to_stop(move || asking.notify_one()).cannot("listen for", "signals")?;
    Ok(async move { asked.notified().await })
}
