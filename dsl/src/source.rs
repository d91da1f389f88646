//! The text of rule files, and places in it.

use std::path::PathBuf;

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The index of the file in [`Sources::files`].
    pub file: usize,
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    pub(crate) fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub(crate) fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// One rule file, or the text of an inline macro call.
pub struct File {
    /// What messages call it.
    pub name: String,
    /// Where it lies; a built-in file or inline text lies nowhere.
    pub path: Option<PathBuf>,
    /// Its text.
    pub text: String,
    line_starts: Vec<usize>,
}

impl File {
    pub(crate) fn new(name: String, path: Option<PathBuf>, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { name, path, text, line_starts }
    }
}

/// Everything that was read.
#[derive(Default)]
pub struct Sources {
    /// The rule files, the first being the one asked for.
    pub files: Vec<File>,
    /// The TableGen files that they include.
    pub tablegen: Vec<PathBuf>,
}

impl Sources {
    pub(crate) fn text(&self, span: Span) -> &str {
        &self.files[span.file].text[span.start..span.end]
    }

    /// The text with each run of white space as one space.
    pub(crate) fn one_line(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The line and column where the span starts, both from 1.
    pub fn position(&self, span: Span) -> (usize, usize) {
        let file = &self.files[span.file];
        let line = file.line_starts.partition_point(|&start| start <= span.start);
        (line, file.text[file.line_starts[line - 1]..span.start].chars().count() + 1)
    }

    /// The `///` lines right above the span.
    pub(crate) fn doc(&self, span: Span) -> Vec<String> {
        let before = self.files[span.file].text[..span.start].trim_end_matches([' ', '\t']);
        let lines = before.strip_suffix('\n').into_iter().flat_map(|above| above.rsplit('\n'));
        let comments = lines.map_while(|line| line.trim().strip_prefix("///"));
        let mut doc: Vec<_> =
            comments.map(|line| line.strip_prefix(' ').unwrap_or(line).to_owned()).collect();
        doc.reverse();
        doc
    }
}
