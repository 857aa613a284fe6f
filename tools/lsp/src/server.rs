//! The server's loop and its life: from `initialize` to `exit`, with a check whenever the client pauses.

use std::collections::VecDeque;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use lsp_types as lsp;
use lsp_types::Notification as _;
use serde_json::{Value, from_value, json};

use crate::capabilities::Client;
use crate::requests::{answer, error};
use crate::session::{Session, path_of};
use crate::transport::{self, Incoming};

/// How long the client must be quiet after an edit before the programs are checked.
const PAUSE: Duration = Duration::from_millis(100);

/// How often an idle server looks for changes on disk, since not every client reports them.
const POLL: Duration = Duration::from_secs(1);

/// How the server came to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The client asked it to shut down first, or the input ended before any client began.
    Orderly,
    /// The client sent `exit`, or went away, without that.
    Abrupt,
}

/// Serves one client until it exits or its input ends.
///
/// # Errors
///
/// If the output cannot be written.
pub fn serve(input: impl BufRead + Send + 'static, output: impl Write) -> io::Result<Ending> {
    let incoming = transport::read(input);
    let mut server = Server { output, session: None, is_shut_down: false, queue: VecDeque::new() };
    loop {
        server.queue.extend(incoming.try_iter());
        let is_stale = server.session.as_ref().is_some_and(|session| session.is_stale);
        let next =
            server.queue.pop_front().map_or_else(|| incoming.recv_timeout(if is_stale { PAUSE } else { POLL }), Ok);
        match next {
            Ok(Ok(Message::Notification(notification))) if notification.method == "exit" => {
                return Ok(if server.is_shut_down { Ending::Orderly } else { Ending::Abrupt });
            }
            Ok(Ok(Message::Notification(notification))) => server.notification(notification)?,
            Ok(Ok(Message::Request(request))) => server.request(request)?,
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(reason)) => transport::refuse(&reason, &mut server.output)?,
            Err(RecvTimeoutError::Timeout) => server.idle()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Ok(if server.session.is_none() { Ending::Orderly } else { Ending::Abrupt });
            }
        }
    }
}

struct Server<W> {
    output: W,
    /// There is one from `initialize` to `shutdown`.
    session: Option<Session>,
    is_shut_down: bool,
    /// The messages that have come while the server was busy.
    queue: VecDeque<Incoming>,
}

impl<W: Write> Server<W> {
    fn request(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let is_cancelled = self.queue.iter().any(|later| {
            matches!(later, Ok(Message::Notification(later)) if later.method == "$/cancelRequest" && later.params["id"] == json!(id))
        });
        let response_result = match (&*method, &mut self.session) {
            _ if self.is_shut_down => Err(error(ErrorCode::InvalidRequest, "the server has shut down")),
            ("initialize", Some(_)) => Err(error(ErrorCode::InvalidRequest, "the server is initialized already")),
            ("initialize", None) => Ok(json!(self.session.insert(Session::new(Client::new(&params))).client.welcome())),
            (_, None) => Err(error(ErrorCode::ServerNotInitialized, "the first request must be `initialize`")),
            ("shutdown", _) => {
                (self.session, self.is_shut_down) = (None, true);
                Ok(Value::Null)
            }
            _ if is_cancelled => Err(error(ErrorCode::RequestCanceled, "the request was cancelled")),
            (_, Some(session)) => guarded(session, |session| {
                session.is_stale |= session.workspace.poll();
                answer(session, &method, params)
            }),
        };
        self.send(Response { id, response_result })
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        if method == "initialized" && session.client.can_watch {
            let options = json!({"watchers": [{"globPattern": "**/*.ron"}]});
            let watch = json!({"id": "watch", "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
            return self.send(Request::new(
                0.into(),
                "client/registerCapability".to_owned(),
                json!({"registrations": [watch]}),
            ));
        }
        let invalid = |cause: serde_json::Error| error(ErrorCode::InvalidParams, cause.to_string());
        let outcome = guarded(session, |session| apply(session, &method, params).map_err(invalid));
        outcome.or_else(|failure| self.log(&format!("`{method}` failed: {}", failure.message)))
    }

    fn idle(&mut self) -> io::Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        let check = |session: &mut Session| {
            Ok(if session.workspace.poll() || session.is_stale { session.check() } else { Vec::new() })
        };
        let method = lsp::PublishDiagnosticsNotification::METHOD;
        match guarded(session, check) {
            Ok(files) => files.into_iter().try_for_each(|file| self.send(Notification::new(method.to_string(), file))),
            Err(failure) => self.log(&format!("the check failed: {}", failure.message)),
        }
    }

    fn log(&mut self, message: &str) -> io::Result<()> {
        let params = lsp::LogMessageParams { kind: lsp::MessageType::Error, message: message.to_owned() };
        self.send(Notification::new(lsp::LogMessageNotification::METHOD.to_string(), params))
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }
}

/// Takes in a change to the client's files or folders. Any other notification is ignored.
fn apply(session: &mut Session, method: &str, params: Value) -> serde_json::Result<()> {
    match method {
        "textDocument/didOpen" => session.open(from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document),
        "textDocument/didChange" => session.change(from_value(params)?),
        "textDocument/didClose" => {
            session.close(&from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri)
        }
        "textDocument/didSave" => {
            session.workspace.touch(&path_of(&from_value::<lsp::DidSaveTextDocumentParams>(params)?.text_document.uri));
        }
        "workspace/didChangeWatchedFiles" => {
            for change in from_value::<lsp::DidChangeWatchedFilesParams>(params)?.changes {
                session.workspace.touch(&path_of(&change.uri));
            }
        }
        "workspace/didChangeWorkspaceFolders" => {
            let event = from_value::<lsp::DidChangeWorkspaceFoldersParams>(params)?.event;
            event.removed.iter().for_each(|folder| session.remove_folder(&folder.uri));
            event.added.iter().for_each(|folder| session.add_folder(&folder.uri));
        }
        _ => return Ok(()),
    }
    session.is_stale = true;
    Ok(())
}

/// Turns a panic into an error, so that a bug in one feature does not take the others with it.
fn guarded<T>(
    session: &mut Session,
    work: impl FnOnce(&mut Session) -> Result<T, ResponseError>,
) -> Result<T, ResponseError> {
    catch_unwind(AssertUnwindSafe(|| work(session))).unwrap_or_else(|panic| {
        session.workspace.reset();
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(error(ErrorCode::InternalError, format!("this is a bug in bpvm: {}", reason.unwrap_or("it panicked"))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_and_leaves_the_open_files() {
        let mut session = Session::new(Client::new(&Value::Null));
        session.workspace.open("a.ron", "(version: 1, blueprints: 3)");
        let failure = guarded::<()>(&mut session, |_| panic!("on purpose")).unwrap_err();
        assert_eq!((failure.code, &*failure.message), (-32603, "this is a bug in bpvm: on purpose"));
        assert_eq!(session.check().len(), 1);
    }
}
