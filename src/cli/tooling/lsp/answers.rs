//! The answers to requests.

use super::{Document, EXPAND, Server, text};
use downhaul_dsl::{
    format::format,
    ide::{Category, Completion, Cursor, Definition, Location},
};
use lsp_server::{ErrorCode, Request};
use serde_json::{Value, json};
use std::{fs, io, path::PathBuf};

type Answer<T = Value> = Result<T, (ErrorCode, String)>;

fn invalid(message: &str) -> (ErrorCode, String) {
    (ErrorCode::InvalidParams, message.to_owned())
}

impl Server {
    pub(super) fn answer(&mut self, method: &str, parameters: &Value) -> Answer {
        match method {
            "shutdown" => Ok(Value::Null),
            "textDocument/completion" => self.at(parameters, completions),
            "textDocument/hover" => self.hover(parameters),
            "textDocument/definition" => self.definition(parameters),
            "textDocument/formatting" => self.document(parameters).map(|document| formatting(document)),
            "textDocument/codeAction" => self.actions(parameters),
            "workspace/executeCommand" if parameters["command"] == EXPAND => {
                self.expand(&parameters["arguments"][0])
            }
            "workspace/executeCommand" => Err(invalid("there is no such command")),
            _ => Err((ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        }
    }

    fn document(&mut self, parameters: &Value) -> Answer<&mut Document> {
        let uri = parameters["textDocument"]["uri"].as_str().unwrap_or_default();
        self.documents.get_mut(uri).ok_or_else(|| invalid("the document is not open"))
    }

    /// Asks about the document and position that the parameters name.
    fn at<T>(&mut self, parameters: &Value, ask: impl FnOnce(&Cursor, &str) -> T) -> Answer<T> {
        let mut workspace = std::mem::take(&mut self.workspace);
        let answer = self.document(parameters).and_then(|Document { path, text, analysis, .. }| {
            let offset =
                text::offset(text, &parameters["position"]).ok_or_else(|| invalid("a position is needed"))?;
            Ok(ask(
                &analysis.get_or_insert_with(|| workspace.analyse(path.as_deref(), text)).at(offset),
                text,
            ))
        });
        self.workspace = workspace;
        answer
    }

    fn hover(&mut self, parameters: &Value) -> Answer {
        let ask = |cursor: &Cursor, text: &str| {
            (cursor.hover(), cursor.named_rule(), text::range(text, cursor.range()))
        };
        let (description, rule, range) = self.at(parameters, ask)?;
        let verdict =
            rule.and_then(|offset| self.verdict(parameters["textDocument"]["uri"].as_str()?, offset));
        let paragraphs: Vec<_> = description.into_iter().chain(verdict).collect();
        let contents = json!({ "kind": "markdown", "value": paragraphs.join("\n\n") });
        Ok(if paragraphs.is_empty() { Value::Null } else { json!({ "contents": contents, "range": range }) })
    }

    fn definition(&mut self, parameters: &Value) -> Answer {
        let Some(Definition { location, text, range }) =
            self.at(parameters, |cursor, _| cursor.definition())?
        else {
            return Ok(Value::Null);
        };
        let uri = match location {
            Location::Here => parameters["textDocument"]["uri"].clone(),
            Location::File(path) => text::uri_of(&path).into(),
            Location::BuiltIn(name) => text::uri_of(&self.scratch_file(&name, &text)?).into(),
        };
        Ok(json!({ "uri": uri, "range": text::range(&text, range) }))
    }

    fn actions(&mut self, parameters: &Value) -> Answer {
        let place =
            json!({ "textDocument": parameters["textDocument"], "position": parameters["range"]["start"] });
        let is_in_rule = self.at(&place, |cursor, _| cursor.is_in_rule())?;
        let action = json!({ "title": "Show the generated Rust", "command": EXPAND, "arguments": [place] });
        Ok(Value::Array(Vec::from_iter(is_in_rule.then_some(action))))
    }

    /// Answers with the code, and has the editor open it if it can.
    fn expand(&mut self, place: &Value) -> Answer {
        let rust = self.at(place, |cursor, _| cursor.generated_rust())?;
        let rust =
            rust.ok_or_else(|| (ErrorCode::RequestFailed, "there is no rule here that compiles".to_owned()))?;
        if self.client["window"]["showDocument"]["support"] == true {
            // An editor would go on showing the old text of a file that it has open.
            self.requests_sent += 1;
            let file = self.scratch_file(&format!("rule_{}.rs", self.requests_sent), &rust)?;
            let parameters = json!({ "uri": text::uri_of(&file), "takeFocus": true });
            self.send(Request::new(self.requests_sent.into(), "window/showDocument".to_owned(), parameters));
        }
        Ok(rust.into())
    }

    fn scratch_file(&mut self, name: &str, text: &str) -> Answer<PathBuf> {
        let mut write = || -> io::Result<PathBuf> {
            let folder =
                self.scratch.take().map_or_else(|| tempfile::TempDir::with_prefix("downhaul-"), Ok)?;
            let path = self.scratch.insert(folder).path().join(name);
            fs::write(&path, text).map(|()| path)
        };
        write().map_err(|error| (ErrorCode::RequestFailed, format!("cannot write a temporary file: {error}")))
    }
}

fn completions(cursor: &Cursor, text: &str) -> Value {
    let range = text::range(text, cursor.range());
    let item = |(rank, Completion { label, category, detail }): (usize, Completion)| {
        // The protocol's numbers for kinds of completion.
        let kind = match category {
            Category::Function => 3,
            Category::Op => 4,
            Category::Attribute => 5,
            Category::Variable => 6,
            Category::Module => 9,
            Category::Option => 10,
            Category::Keyword => 14,
            Category::Case => 20,
            Category::Type => 25,
        };
        let edit = json!({ "range": range, "newText": label });
        json!({ "label": label, "kind": kind, "detail": detail, "sortText": format!("{rank:05}"), "textEdit": edit })
    };
    cursor.completions().into_iter().enumerate().map(item).collect()
}

/// Text with a syntax error is left alone: its message is on show already.
fn formatting(Document { raw, .. }: &Document) -> Value {
    let changed = format("", raw).ok().filter(|formatted| formatted != raw);
    changed
        .iter()
        .map(|formatted| json!({ "range": text::range(raw, 0..raw.len()), "newText": formatted }))
        .collect()
}
