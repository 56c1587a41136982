//! Standard input and output, as MCP's transport.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncWrite, Stdin, Stdout};

use crate::model::text::printable_json;

pub fn transport() -> (Stdin, Printable) {
    let (stdin, stdout) = rmcp::transport::stdio();
    (stdin, Printable { stdout, unsent: Vec::new() })
}

/// Takes all that it is offered, which is whole messages, so that no character is cut in two.
pub struct Printable {
    stdout: Stdout,
    unsent: Vec<u8>,
}

impl AsyncWrite for Printable {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context, json: &[u8]) -> Poll<io::Result<usize>> {
        self.unsent.extend_from_slice(&printable_json(json));
        Poll::Ready(Ok(json.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let Printable { stdout, unsent } = self.get_mut();
        while !unsent.is_empty() {
            let sent = ready!(Pin::new(&mut *stdout).poll_write(context, unsent))?;
            unsent.drain(..sent);
        }
        Pin::new(stdout).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
