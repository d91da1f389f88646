//! The compiler's messages, sent as the documents change.

use super::{Server, text};
use downhaul_dsl::{Error, Sources, Span};
use lsp_server::Notification;
use serde_json::{Value, json};

const ERROR: u8 = 1;
const WARNING: u8 = 2;

impl Server {
    pub(super) fn check_next(&mut self) {
        let Some(uri) = self.unchecked.pop() else { return };
        let Some(document) = self.documents.get(&uri) else { return };
        let (sources, messages) = self.workspace.check(document.path.as_deref(), &document.text);
        let diagnostics = messages.iter().map(|message| diagnostic(&uri, message, &sources));
        self.publish(&uri, &document.version, diagnostics.collect());
    }

    pub(super) fn publish(&self, uri: &str, version: &Value, diagnostics: Vec<Value>) {
        let mut parameters = json!({ "uri": uri, "diagnostics": diagnostics });
        if version.is_number() {
            parameters["version"] = version.clone();
        }
        self.send(Notification::new("textDocument/publishDiagnostics".to_owned(), parameters));
    }
}

fn diagnostic(uri: &str, error: &Error, sources: &Sources) -> Value {
    let range = |span: Span| text::range(&sources.files[span.file].text, span.start..span.end);
    let related = error.notes.iter().filter_map(|&(span, ref message)| {
        let uri = if span.file == 0 {
            uri.to_owned()
        } else {
            text::uri_of(sources.files[span.file].path.as_ref()?)
        };
        Some(json!({ "location": { "uri": uri, "range": range(span) }, "message": message }))
    });
    json!({
        "range": range(error.span),
        "severity": if error.is_warning { WARNING } else { ERROR },
        "source": "downhaul",
        "message": error.message,
        "relatedInformation": related.collect::<Vec<_>>(),
    })
}
