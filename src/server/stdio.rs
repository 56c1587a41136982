//! Standard input and output, as MCP's transport.

use std::io::{self, BufRead, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncWrite, AsyncWriteExt, DuplexStream, Stdout};
use tokio::runtime::Handle;

use crate::error::{Code, Error};
use crate::model::text::printable_json;
use crate::ops::check_depth;

const MAX_LINE_MIB: usize = 16;
/// JSON-RPC's code.
const INVALID_REQUEST: i32 = -32600;

pub fn transport() -> (DuplexStream, PrintableStdout) {
    let ((mut sender, lines), runtime) = (tokio::io::duplex(1 << 16), Handle::current());
    std::thread::spawn(move || screen(io::stdin().lock(), |line| runtime.block_on(sender.write_all(line))));
    (lines, PrintableStdout { stdout: tokio::io::stdout(), unsent: Vec::new() })
}

/// Passes on the lines that are within the limits, and refuses the others. rmcp would not say which limit a
/// line broke, and would leave the sender of a deep one waiting.
fn screen(mut input: impl BufRead, mut pass_on: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    loop {
        let (mut line, most) = (Vec::new(), MAX_LINE_MIB << 20);
        if input.by_ref().take(most as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() == most && !line.ends_with(b"\n") {
            // Some clients put the id last.
            let rest = input.by_ref().take(most as u64).read_until(b'\n', &mut line)?;
            if rest == most && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            refuse(
                &line,
                &Code::ResourceExhausted.with(format!("the line is longer than {MAX_LINE_MIB} MiB")),
            )?;
        } else if let Err(error) = check_depth(&line) {
            refuse(&line, &error)?;
        } else {
            pass_on(&line)?;
        }
    }
}

fn refuse(line: &[u8], error: &Error) -> io::Result<()> {
    let error = json!({ "code": INVALID_REQUEST, "message": error.to_string() });
    let reply = json!({ "jsonrpc": "2.0", "id": id_of(line), "error": error });
    io::stdout().write_all(&printable_json(format!("{reply}\n").as_bytes()))
}

/// Null if there is none. The message may be cut short after its id.
fn id_of(message: &[u8]) -> Value {
    #[derive(Deserialize)]
    struct Request {
        id: Value,
    }
    let read = |json: &[u8]| serde_json::from_slice(json).ok().map(|Request { id }| id);
    let before_params =
        || read(&[&message[..bstr::ByteSlice::find(message, "\"params\"")?], b"\"\":0}"].concat());
    read(message).or_else(before_params).unwrap_or_default()
}

/// Takes all that it is offered, which is whole messages, so that no character is cut in two.
pub struct PrintableStdout {
    stdout: Stdout,
    unsent: Vec<u8>,
}

impl AsyncWrite for PrintableStdout {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context, json: &[u8]) -> Poll<io::Result<usize>> {
        self.unsent.extend_from_slice(&printable_json(json));
        Poll::Ready(Ok(json.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let PrintableStdout { stdout, unsent } = self.get_mut();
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
