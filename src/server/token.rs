//! The bearer token. Being able to read its file is the proof of being the user.

use crate::context::Context;
use crate::error::{Code, Result};
use crate::os::files;
use crate::os::lock::Lock;

pub fn load_or_create(context: &Context) -> Result<String> {
    let path = context.home.token();
    let _alone = Lock::acquire(&context.home.lock("token"), &context.deadline)?;
    let saved = files::read_text(&path)?.unwrap_or_default();
    if saved.trim().is_empty() {
        let token = files::random_hex(32)?;
        return files::write_atomically(&path, format!("{token}\n").as_bytes()).map(|()| token);
    }
    if !files::is_private(&path)? {
        let mend = if cfg!(windows) { "" } else { "run chmod 600 on it, or " };
        let message = format!("others may read {}; {mend}delete it to get a new token", path.display());
        return Err(Code::FailedPrecondition.with(message));
    }
    Ok(saved.trim().to_owned())
}
