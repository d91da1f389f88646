//! The language server and the formatter.
