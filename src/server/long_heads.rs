//! hyper refuses a request whose head is too long before any handler sees it, with an empty reply. This puts an
//! error that names the limit in that reply's place.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::reply::error_body;
use crate::error::Code;

pub const MAX_HEAD: usize = 256 << 10;

/// The length of a URL and the number of headers are hyper's limits.
const REFUSALS: [(&str, &str); 2] = [
    ("HTTP/1.1 414 URI Too Long\r\n", "the URL is longer than 64 KiB; send the request as a POST"),
    (
        "HTTP/1.1 431 Request Header Fields Too Large\r\n",
        "a request may have a URL of 64 KiB, 100 headers, and a head of 256 KiB in all",
    ),
];

pub struct NamingLimits(pub TcpStream);

impl AsyncRead for NamingLimits {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for NamingLimits {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let stream = Pin::new(&mut self.0);
        // No piece of a JSON body can start like this, since JSON has no raw carriage return.
        let Some((status, limit)) = REFUSALS.iter().find(|(status, _)| bytes.starts_with(status.as_bytes()))
        else {
            return stream.poll_write(context, bytes);
        };
        let body = error_body(&Code::ResourceExhausted.with(*limit));
        let head = format!(
            "{status}connection: close\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        // It is short, and the connection's last.
        ready!(stream.poll_write(context, &[head.as_bytes(), &body].concat()))?;
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}
