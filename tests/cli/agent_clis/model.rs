//! A stand-in for a model, which streams Anthropic's Messages, OpenAI's Responses and Gemini's API.
//! It does what the last `please-WORD` of the conversation says, unless it has spoken since.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

pub const ANSWER: &str = "That is done.";

/// The tools for `please-touch`, `please-look` and `please-edit`.
#[derive(Default)]
pub struct Tools {
    pub shell: Value,
    pub list_sessions: Value,
    /// In its input, `FILE` stands for `Model::file`.
    pub write: Value,
}

pub struct Model {
    pub url: String,
    tools: Tools,
    pub file: Mutex<String>,
    /// The tool for `please-call`.
    pub call: Mutex<Value>,
    heard: Mutex<String>,
    replies: AtomicUsize,
    /// Set by `please-wait`, whose turn stays open until it is cleared.
    pub is_waiting: AtomicBool,
}

impl Model {
    pub fn serve(tools: Tools) -> Arc<Model> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let model = Arc::new(Model {
            url,
            tools,
            file: Mutex::default(),
            call: Mutex::default(),
            heard: Mutex::default(),
            replies: 0.into(),
            is_waiting: false.into(),
        });
        let shared = model.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let model = shared.clone();
                std::thread::spawn(move || model.reply(stream));
            }
        });
        model
    }

    pub fn has_heard(&self, words: &str) -> bool {
        self.heard.lock().unwrap().contains(words)
    }

    fn reply(&self, mut stream: TcpStream) -> io::Result<()> {
        let (path, request) = read_request(&stream)?;
        let (field, speak): (_, Dialect) = match path.as_str() {
            "/v1/messages" => ("messages", messages),
            "/v1/responses" => ("input", responses),
            _ if path.ends_with(":streamGenerateContent") => ("contents", candidates),
            _ => {
                return stream
                    .write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
            }
        };
        let conversation = &request[field];
        self.heard.lock().unwrap().push_str(&conversation.to_string());
        // A request on the side, as for a title, offers no shell.
        let is_turn =
            request["tools"].to_string().contains(&format!("\"name\":{}", self.tools.shell["name"]));
        let is_its_own = |item: &&Value| {
            item["role"] == "assistant" || item["role"] == "model" || item["type"] == "function_call"
        };
        let news = conversation.as_array().into_iter().flatten().rev().take_while(|item| !is_its_own(item));
        let news: String = news.map(Value::to_string).collect();
        // A tool's result can quote an earlier prompt.
        let is_result = ["tool_result", "function_call_output", "functionResponse"]
            .iter()
            .any(|kind| news.contains(kind));
        let asked = |word: &str| is_turn && !is_result && news.contains(&format!("please-{word}"));
        let write: Value =
            serde_json::from_str(&self.tools.write.to_string().replace("FILE", &self.file.lock().unwrap()))?;
        let any = self.call.lock().unwrap().clone();
        let call = [
            ("touch", &self.tools.shell),
            ("look", &self.tools.list_sessions),
            ("edit", &write),
            ("call", &any),
        ]
        .into_iter()
        .find(|(word, _)| asked(word));

        let id = format!("id_{}", self.replies.fetch_add(1, SeqCst));
        let events = speak(&id, call.map(|(_, tool)| tool));
        stream
            .write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")?;
        self.is_waiting.fetch_or(asked("wait"), SeqCst);
        for event in events {
            let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
            write!(stream, "{}data: {event}\n\n", name.unwrap_or_default())?;
            while asked("wait") && self.is_waiting.load(SeqCst) {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Ok(())
    }
}

/// Makes the events of one answer from its id and its call of a tool.
type Dialect = fn(&str, Option<&Value>) -> Vec<Value>;

fn read_request(stream: &TcpStream) -> io::Result<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    Ok((path.to_owned(), serde_json::from_slice(&body).unwrap_or_default()))
}

fn messages(id: &str, call: Option<&Value>) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some(tool) => (
            json!({ "type": "tool_use", "id": id, "name": tool["name"], "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": tool["input"].to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": ANSWER }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": 10, "output_tokens": 5 });
    let message = json!({ "id": id, "type": "message", "role": "assistant", "model": "stand-in", "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses(id: &str, call: Option<&Value>) -> Vec<Value> {
    let item = match call {
        Some(tool) => json!({
            "type": "function_call", "call_id": id, "name": tool["name"], "namespace": tool["namespace"],
            "arguments": tool["input"].to_string(),
        }),
        None => {
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": ANSWER }] })
        }
    };
    vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id } }),
    ]
}

fn candidates(_id: &str, call: Option<&Value>) -> Vec<Value> {
    let part = match call {
        Some(tool) => json!({ "functionCall": { "name": tool["name"], "args": tool["input"] } }),
        None => json!({ "text": ANSWER }),
    };
    vec![
        json!({ "candidates": [{ "content": { "role": "model", "parts": [] } }] }),
        json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] }),
    ]
}
