//! An editor's side of the language server protocol.

use super::Folder;
use crate::support::DOWNHAUL;
use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::{
    io::BufReader,
    process::{Child, ChildStdout, Command, Stdio},
};

/// Marks the cursor in a text.
const CURSOR: char = '¦';

pub struct Client {
    pub folder: Folder,
    /// The server's own requests.
    pub asked: Vec<Request>,
    server: Child,
    replies: BufReader<ChildStdout>,
    /// Counts requests and versions.
    clock: i32,
}

impl Client {
    pub fn start(files: &[(&str, &str)]) -> Self {
        let (folder, mut command) = (Folder::with(files), Command::new(DOWNHAUL));
        let mut server = command
            .envs(["XDG_CACHE_HOME", "TMPDIR"].map(|name| (name, folder.path(""))))
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { folder, asked: Vec::new(), server, replies, clock: 0 };
        let capabilities = json!({ "window": { "showDocument": { "support": true } } });
        let greeting = client.request("initialize", json!({ "capabilities": capabilities })).result.unwrap();
        assert_eq!(greeting["serverInfo"]["name"], "downhaul");
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.path(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(Notification::new(method.to_owned(), parameters).into());
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.replies).unwrap().expect("the server has stopped")
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Response {
        self.clock += 1;
        self.send(Request::new(self.clock.into(), method.to_owned(), parameters).into());
        loop {
            match self.receive() {
                Message::Response(response) => return response,
                Message::Request(request) => self.asked.push(request),
                Message::Notification(_) => {}
            }
        }
    }

    /// Opens a document, and returns the parameters that name it and its cursor.
    pub fn open(&mut self, name: &str, text: &str) -> Value {
        let document = json!({ "uri": self.uri(name), "version": 0, "text": text.replace(CURSOR, "") });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let before = text.split(CURSOR).next().unwrap();
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({
            "textDocument": { "uri": self.uri(name) },
            "position": { "line": before.matches('\n').count(), "character": column },
        })
    }

    pub fn change(&mut self, name: &str, text: &str) {
        self.clock += 1;
        let document = json!({ "uri": self.uri(name), "version": self.clock });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    /// The answer to `textDocument/METHOD` at the cursor of this text.
    pub fn ask(&mut self, method: &str, text: &str) -> Value {
        let place = self.open("a.haul", text);
        let response = self.request(&format!("textDocument/{method}"), place);
        assert!(response.error.is_none(), "{response:?}");
        response.result.unwrap_or_default()
    }

    /// The next list of messages for this document.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.receive()
                && params["uri"] == self.uri(name)
            {
                return params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}
