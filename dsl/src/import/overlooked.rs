//! The warning about patterns in a TableGen file that rules include.

use crate::{Error, Sources, ast::Ident, lexer::lex, ods::records::Records};
use std::path::Path;

pub(crate) struct Overlooked {
    count: usize,
    /// The pass that they are imported as, if their file has ops too, so that it must still be included.
    pass: Option<String>,
}

impl Overlooked {
    /// `mlir` is the folder of MLIR's own files.
    pub(crate) fn of(records: &Records, mlir: Option<&Path>) -> Option<Self> {
        let homes = |class| records.derived(class).into_iter().map(|record| records.location(record).file);
        let count =
            homes("Pattern").filter(|file| mlir.is_none_or(|mlir| !file.path.starts_with(mlir))).count();
        let main = &records.files()[0].path;
        let pass = || homes("Op").any(|file| file.path == *main).then(|| super::pass_name(main));
        (count > 0).then(|| Self { count, pass: pass() })
    }

    pub(crate) fn warning(&self, include: &Ident, sources: &Sources) -> Option<Error> {
        let words: Vec<_> = lex(&sources.files[include.span.file].text).map(|word| word.text).collect();
        let is_imported = self.pass.as_deref().is_some_and(|pass| {
            words.windows(2).any(|pair| {
                pair[0] == "pass" && [pair[1], pair[1].trim_end_matches("_rules")].contains(&pass)
            })
        });
        let patterns =
            if self.count == 1 { "a DRR pattern".to_owned() } else { format!("{} DRR patterns", self.count) };
        let message = format!(
            "`{0}` has {patterns}, which an include leaves out; `downhaul import {0}` turns patterns into rules",
            include.text
        );
        (!is_imported).then(|| Error::warning(include.span, message))
    }
}
