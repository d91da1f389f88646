//! `downhaul lsp`: the language server, on standard input and output.

mod answers;
mod diagnostics;
mod proof;
mod text;

use crate::cli::{Failure, Result};
use downhaul_dsl::ide::{Analysis, Workspace};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::PathBuf, time::Duration};

/// How long typing must pause before the files are checked.
const PAUSE: Duration = Duration::from_millis(100);
/// Shows the Rust of a rule. Its argument is a document and a position, as in a request for a hover.
const EXPAND: &str = "downhaul.expand";

struct Server {
    connection: Connection,
    /// The client's capabilities.
    client: Value,
    workspace: Workspace,
    /// By their URIs.
    documents: BTreeMap<String, Document>,
    /// The documents whose messages are out of date, the next to check last.
    unchecked: Vec<String>,
    /// Holds what an editor must see as a file: generated Rust and built-in declarations.
    scratch: Option<tempfile::TempDir>,
    requests_sent: i32,
    /// The latest that was asked for.
    proof: Option<proof::Proof>,
}

struct Document {
    path: Option<PathBuf>,
    version: Value,
    /// As the client sent it.
    raw: String,
    /// With `\n` alone at the end of each line, as the compiler counts.
    text: String,
    analysis: Option<Analysis>,
}

pub(super) fn execute() -> Result<()> {
    let failure = |error: &dyn std::fmt::Display| Failure::input(format!("the connection failed: {error}"));
    let (connection, threads) = Connection::stdio();
    let (id, mut parameters) = connection.initialize_start().map_err(|error| failure(&error))?;
    let server_info = json!({ "name": "downhaul", "version": env!("CARGO_PKG_VERSION") });
    let greeting = json!({ "capabilities": capabilities(), "serverInfo": server_info });
    connection.initialize_finish(id, greeting).map_err(|error| failure(&error))?;

    let (workspace, documents, unchecked, scratch, requests_sent, proof) = Default::default();
    let client = parameters.get_mut("capabilities").map(Value::take).unwrap_or_default();
    let was_shut_down =
        Server { connection, client, workspace, documents, unchecked, scratch, requests_sent, proof }.serve();
    threads.join().map_err(|error| failure(&error))?;
    if was_shut_down { Ok(()) } else { Err(Failure::input("the client left without a shutdown request")) }
}

fn capabilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
        "completionProvider": { "triggerCharacters": [".", "(", "<", "$"] },
        "hoverProvider": true,
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": true,
        "executeCommandProvider": { "commands": [EXPAND] },
    })
}

impl Server {
    /// Serves until the client leaves, and returns whether it asked for a shutdown first.
    fn serve(mut self) -> bool {
        let mut is_shut_down = false;
        while let Some(message) = self.next_message() {
            match message {
                Message::Notification(notification) if notification.method == "exit" => break,
                Message::Request(Request { id, .. }) if is_shut_down => {
                    let message = "the server is shut down".to_owned();
                    self.send(Response::new_err(id, ErrorCode::InvalidRequest as i32, message));
                }
                Message::Request(Request { id, method, params }) => {
                    is_shut_down = method == "shutdown";
                    let response = match self.answer(&method, &params) {
                        Ok(result) => Response::new_ok(id, result),
                        Err((code, message)) => Response::new_err(id, code as i32, message),
                    };
                    self.send(response);
                }
                Message::Notification(notification) if !is_shut_down => self.note(&notification),
                _ => {}
            }
        }
        is_shut_down
    }

    /// Checks documents for as long as none comes.
    fn next_message(&mut self) -> Option<Message> {
        while !self.unchecked.is_empty() {
            match self.connection.receiver.recv_timeout(PAUSE) {
                Err(error) if error.is_timeout() => self.check_next(),
                received => return received.ok(),
            }
        }
        self.connection.receiver.recv().ok()
    }

    /// If the client is gone, the next read says so.
    fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }

    fn note(&mut self, Notification { method, params }: &Notification) {
        let (document, changes) = (&params["textDocument"], params["contentChanges"].as_array());
        let Some(uri) = document["uri"].as_str() else { return };
        let raw = document["text"].as_str().or_else(|| changes?.last()?["text"].as_str());
        let path = text::path_of(uri);
        match (method.as_str(), raw) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(raw)) => {
                self.workspace.set_unsaved(path.as_deref(), Some(raw));
                let text = raw.strip_prefix('\u{feff}').unwrap_or(raw).replace("\r\n", "\n");
                let (version, raw) = (document["version"].clone(), raw.to_owned());
                self.documents.insert(uri.to_owned(), Document { path, version, raw, text, analysis: None });
            }
            ("textDocument/didClose", _) => {
                self.workspace.set_unsaved(path.as_deref(), None);
                self.documents.remove(uri);
                self.publish(uri, &Value::Null, Vec::new());
            }
            ("textDocument/didSave", _) => {}
            _ => return,
        }
        // Any other document may include this one.
        self.documents.values_mut().for_each(|document| document.analysis = None);
        self.unchecked = self.documents.keys().cloned().collect();
        self.unchecked.sort_by_key(|other| other == uri);
    }
}
