//! An editor's end of the protocol: real frames through pipes, and files in a folder of its own.

use std::fs;
use std::io::{self, BufReader, PipeWriter, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bpvm_lsp::Ending;
use serde_json::{Value, json};

pub struct Client {
    pub folder: tempfile::TempDir,
    input: PipeWriter,
    messages: Receiver<Value>,
    /// What came while a response was awaited.
    pub notifications: Vec<Value>,
    server: JoinHandle<io::Result<Ending>>,
}

impl Client {
    /// A client that has not yet said anything.
    pub fn silent() -> Self {
        let ((requests, input), (replies, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let server = thread::spawn(move || bpvm_lsp::serve(BufReader::new(requests), output));
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let mut replies = BufReader::new(replies);
            while let Some(message) = read_frame(&mut replies) {
                _ = sender.send(message);
            }
        });
        Self { folder: tempfile::tempdir().unwrap(), input, messages, notifications: Vec::new(), server }
    }

    pub fn new(capabilities: Value) -> Self {
        let mut client = Self::silent();
        client.request("initialize", json!({"rootUri": client.uri(""), "capabilities": capabilities}));
        client.notify("initialized", json!({}));
        client
    }

    /// `name` is as a URI spells it.
    pub fn uri(&self, name: &str) -> String {
        format!("file:///{}/{name}", self.folder.path().to_str().unwrap().replace('\\', "/").trim_start_matches('/'))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), contents).unwrap();
    }

    /// Sends these in one write.
    pub fn send(&mut self, texts: &[String]) {
        let frames: Vec<_> = texts.iter().map(|text| format!("Content-Length: {}\r\n\r\n{text}", text.len())).collect();
        self.input.write_all(frames.concat().as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&[json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()]);
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(&[json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()]);
        self.wait_for(|message| message.get("method").is_none())
    }

    /// The result of a request about a file.
    #[track_caller]
    pub fn ask(&mut self, method: &str, name: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri(name)});
        let response = self.request(&format!("textDocument/{method}"), params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let document = json!({"uri": self.uri(name), "languageId": "ron", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&self, name: &str, version: u32, change: Value) -> String {
        let params = json!({"textDocument": {"uri": self.uri(name), "version": version}, "contentChanges": [change]});
        json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params}).to_string()
    }

    /// The parameters of the next publication for a file.
    pub fn published(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        self.wait_for(|message| message["params"]["uri"] == uri)["params"].take()
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.notifications.iter().position(&is_wanted) {
                return self.notifications.remove(position);
            }
            self.notifications.push(self.messages.recv_timeout(Duration::from_secs(60)).expect("the server answers"));
        }
    }

    pub fn exit(mut self) -> Ending {
        self.notify("exit", Value::Null);
        self.server.join().unwrap().unwrap()
    }
}

fn read_frame(input: &mut impl io::BufRead) -> Option<Value> {
    let mut header = String::new();
    input.read_line(&mut header).ok()?;
    let mut body = vec![0; header.strip_prefix("Content-Length: ")?.trim().parse::<usize>().ok()? + "\r\n".len()];
    input.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
