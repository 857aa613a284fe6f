//! Reads and writes messages. Unlike the transport of `lsp-server`, it goes on after one that it cannot read.

use std::io::{self, BufRead, ErrorKind, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lsp_server::{ErrorCode, Message};
use serde_json::json;

/// A message, or why what came is none.
pub type Incoming = Result<Message, String>;

/// Reads on a thread of its own, so that the server can tell when the client has paused. The channel closes with the input.
pub fn read(mut input: impl BufRead + Send + 'static) -> Receiver<Incoming> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        loop {
            let incoming = match Message::read(&mut input) {
                Ok(Some(message)) => Ok(message),
                Err(error) if error.kind() == ErrorKind::InvalidData => Err(error.to_string()),
                Ok(None) | Err(_) => return,
            };
            if sender.send(incoming).is_err() {
                return;
            }
        }
    });
    receiver
}

/// Answers what could not be read. It has no id, and a response of `lsp-server` needs one.
pub fn refuse(reason: &str, output: &mut impl Write) -> io::Result<()> {
    const MAX_QUOTED: usize = 300;
    let error =
        json!({"code": ErrorCode::ParseError as i32, "message": &reason[..reason.floor_char_boundary(MAX_QUOTED)]});
    let text = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
    write!(output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
    output.flush()
}
