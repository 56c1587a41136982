//! Accepts connections, and bounds how many there are and how long one may stall.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::STALL;
use super::guards::FromOwnUser;
use super::long_heads::{MAX_HEAD, NamingLimits};
use crate::error::{Code, Result};
use crate::os::{peer, platform};

/// Leaves descriptors for the calls, under the usual limit of 1,024.
const CONNECTIONS: usize = 512;

pub async fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| {
        let cause = if error.kind() == ErrorKind::AddrInUse {
            "the port is in use".to_owned()
        } else {
            error.to_string()
        };
        Code::Unavailable.with(format!("cannot listen on {address}: {cause}; choose another with --listen"))
    })
}

/// Returns the connections that are still open.
pub async fn accept_until(
    listener: TcpListener,
    app: Router,
    stop: impl Future<Output = ()>,
) -> GracefulShutdown {
    let (open, slots, mut stop) =
        (GracefulShutdown::new(), Arc::new(Semaphore::new(CONNECTIONS)), pin!(stop));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(STALL).max_buf_size(MAX_HEAD);
    loop {
        let next = async { (slots.clone().acquire_owned().await, listener.accept().await) };
        let (slot, accepted) = tokio::select! {
            next = next => next,
            () = &mut stop => return open,
        };
        let Ok((stream, _)) = accepted else {
            // Most likely out of descriptors, which passes as connections close.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        platform::limit_send_stall(&stream, STALL);
        let (http, app, watcher) = (http.clone(), app.clone(), open.watcher());
        tokio::spawn(async move {
            let (caller, app) = (FromOwnUser(is_from_own_user(&stream).await), TowerToHyperService::new(app));
            let service = service_fn(move |mut request: Request<Incoming>| {
                request.extensions_mut().insert(caller);
                app.call(request)
            });
            let _ = watcher.watch(http.serve_connection(TokioIo::new(NamingLimits(stream)), service)).await;
            drop(slot);
        });
    }
}

async fn is_from_own_user(stream: &TcpStream) -> bool {
    let (Ok(client), Ok(server)) = (stream.peer_addr(), stream.local_addr()) else { return false };
    let is_own = tokio::task::spawn_blocking(move || peer::is_own_user(client, server)).await;
    // Once a connection is reset, another socket can have its addresses.
    is_own.unwrap_or(false) && stream.peer_addr().is_ok()
}
