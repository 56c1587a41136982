//! A stand-in for Codex's daemon, with one thread.

use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex};

use crate::support::*;

pub struct Daemon {
    /// What `thread/read` answers with.
    pub thread: Value,
    pub calls: Vec<String>,
}

pub fn serve(w: &World, thread: Value) -> Arc<Mutex<Daemon>> {
    let listener = UnixListener::bind(w.path("daemon.sock")).unwrap();
    w.sh(r#"mkdir -p home/.codex/app-server-control; ln -s "$ROOT/daemon.sock" home/.codex/app-server-control/app-server-control.sock"#);
    let daemon = Arc::new(Mutex::new(Daemon { thread, calls: Vec::new() }));
    let shared = daemon.clone();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten().flat_map(tungstenite::accept) {
            while let Ok(message) = socket.read() {
                let request: Value = serde_json::from_slice(&message.into_data()).unwrap();
                let result = shared.lock().unwrap().answer(&request);
                for reply in
                    [json!({ "method": "a/notice" }), json!({ "id": request["id"], "result": result })]
                {
                    let _ = socket.send(reply.to_string().into());
                }
            }
        }
    });
    daemon
}

impl Daemon {
    fn answer(&mut self, request: &Value) -> Value {
        let method = request["method"].as_str().unwrap();
        self.calls.push(method.to_owned());
        if method == "turn/interrupt" && request["params"]["turnId"] == "the turn" {
            self.thread["status"] = json!({ "type": "idle" });
        }
        json!({ "thread": self.thread, "data": [{ "id": "the turn" }] })
    }
}
