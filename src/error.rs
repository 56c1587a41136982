//! The one error type: a Connect code and a message that names the cause.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::path::Path;

/// In bytes. A message quotes what it was given, which can be long.
const LONGEST_MESSAGE: usize = 4096;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidArgument,
    NotFound,
    FailedPrecondition,
    PermissionDenied,
    Unauthenticated,
    ResourceExhausted,
    /// One of komrad's own limits, which the same input meets every time. Callers see `ResourceExhausted`.
    LimitReached,
    Unavailable,
    DeadlineExceeded,
    Internal,
    /// For HTTP requests alone.
    Unimplemented,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Code::InvalidArgument => "invalid_argument",
            Code::NotFound => "not_found",
            Code::FailedPrecondition => "failed_precondition",
            Code::PermissionDenied => "permission_denied",
            Code::Unauthenticated => "unauthenticated",
            Code::ResourceExhausted | Code::LimitReached => "resource_exhausted",
            Code::Unavailable => "unavailable",
            Code::DeadlineExceeded => "deadline_exceeded",
            Code::Internal => "internal",
            Code::Unimplemented => "unimplemented",
        }
    }

    pub fn with(self, message: impl Into<String>) -> Error {
        Error { code: self, message: abridged(&message.into(), LONGEST_MESSAGE) }
    }
}

/// Cuts the middle out of a text of more than `most` bytes. The end of a message often has its cause.
pub fn abridged(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(most / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - most / 2)..];
    format!("{start} … {end}")
}

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    /// Whether the whole call is lost, so that the failure must not be filed under one field or row.
    pub fn ends_call(&self) -> bool {
        matches!(self.code, Code::DeadlineExceeded | Code::Unavailable)
    }

    pub fn prefixed(self, prefix: impl Display) -> Error {
        self.code.with(format!("{prefix}: {}", self.message))
    }

    pub fn io(action: &str, path: &Path, error: &io::Error) -> Error {
        let code = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Code::NotFound,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Code::PermissionDenied,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Code::ResourceExhausted,
            ErrorKind::InvalidInput | ErrorKind::InvalidFilename => Code::InvalidArgument,
            _ => Code::FailedPrecondition,
        };
        code.with(format!("cannot {action} {}: {error}", path.display()))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.code.name(), self.message)
    }
}

/// Splits a failure in two: the outer one ends the call, the inner one spoils a single field or row.
pub fn contain<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if error.ends_call() => Err(error),
        other => Ok(other),
    }
}

pub trait IoContext<T> {
    /// Turns an I/O failure into "cannot ACTION PATH: cause".
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| Error::io(action, path.as_ref(), &error.into()))
    }
}
