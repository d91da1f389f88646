//! Messages about a program, as plain data.

use crate::Op;
use std::fmt;

/// How serious a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The step failed.
    Error,
    /// The step went on, but something looks wrong.
    Warning,
    /// A fact that was asked for, such as a trace.
    Remark,
    /// A detail of another message.
    Note,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The name that the file was parsed under.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In bytes, from 1.
    pub column: usize,
}

/// One message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// Where it applies, if the op's location names a file.
    pub position: Option<Position>,
    /// What it says.
    pub message: String,
    /// Its details.
    pub notes: Vec<Diagnostic>,
}

/// The messages of a step that failed.
#[derive(Clone, Debug)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostic {
    /// An error without a place.
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, position: None, message: message.into(), notes: Vec::new() }
    }

    /// An error at the op's location.
    pub fn at(op: Op, message: impl Into<String>) -> Self {
        Self { position: op.location().position(), ..Self::error(message) }
    }

    /// Adds a detail.
    pub fn note(mut self, message: impl Into<String>) -> Self {
        self.notes.push(Self { severity: Severity::Note, ..Self::error(message) });
        self
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(out, "{position}: ")?;
        }
        write!(out, "{}: {}", self.severity, self.message)?;
        self.notes.iter().try_for_each(|note| write!(out, "\n  {note}"))
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|diagnostic| writeln!(out, "{diagnostic}"))
    }
}

impl std::error::Error for Diagnostics {}
