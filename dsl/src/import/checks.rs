//! Runs the compiler's checks on the imported rules, and leaves out those that it refuses.

use super::page::Page;
use crate::{Compiled, Error, File, Span, compile_with, format::format, load::Loader, ops::Ops};
use std::{collections::HashSet, ops::Range, path::Path};

pub(super) struct Checker<'f> {
    folder: &'f Path,
    /// It keeps what TableGen has read.
    loader: Loader,
}

/// An error, in terms of the page's entries.
struct Complaint {
    message: String,
    /// The rule that it is about, and then those that its notes point at.
    rules: Vec<usize>,
    /// Whether it is about how the rule fares among the others, and not about a part of it.
    is_at_head: bool,
}

impl<'f> Checker<'f> {
    pub(super) fn new(folder: &'f Path) -> Self {
        Self { folder, loader: Loader::default() }
    }

    fn compile(&self, text: &str) -> Compiled {
        let mut loader = Loader::default();
        loader.ods = self.loader.ods.clone();
        compile_with(loader, File::new("the rules".to_owned(), None, text), self.folder)
    }

    /// A name that the pass can have, and the ops that the includes define.
    pub(super) fn start(&self, includes: &str, name: &str) -> Result<(String, Ops), String> {
        let attempt = |name: String| {
            let compiled = self.compile(&format!("{includes}pass {name} {{}}"));
            if compiled.is_valid() { Ok((name, compiled.program.ops)) } else { Err(failure(&compiled)) }
        };
        // A dialect may have the file's name, or it may be a keyword.
        attempt(name.to_owned()).or_else(|_| attempt(format!("{name}_rules")))
    }

    /// The text of the page, once all of it passes.
    pub(super) fn finish(&self, page: &mut Page) -> Result<String, String> {
        for entry in &mut page.entries {
            entry.refusal = entry.refusal.take().or_else(|| entry.definition().and_then(Result::err));
        }
        self.settle(page, false)?;
        if page.entries.iter().any(|entry| entry.refusal.is_none() && !entry.needs.is_empty()) {
            self.settle(page, true)?;
        }
        page.entries.retain(|entry| !entry.is_redundant);
        let text = format("the rules", &page.text()).map_err(|(errors, _)| errors[0].message.clone())?;
        let compiled = self.compile(&text);
        if compiled.is_valid() { Ok(text) } else { Err(failure(&compiled)) }
    }

    /// Each round changes the style of a rule, which happens only a few times to each, or leaves one out.
    fn settle(&self, page: &mut Page, with_functions: bool) -> Result<(), String> {
        loop {
            let (text, places) = page.trial(with_functions);
            let compiled = self.compile(&text);
            let errors = compiled.messages.iter().filter(|message| !message.is_warning);
            let mut complaints: Vec<_> = errors.filter_map(|error| Complaint::of(error, &places)).collect();
            if complaints.is_empty() {
                return if compiled.is_valid() { Ok(()) } else { Err(failure(&compiled)) };
            }
            // A rule that is wrong in itself may be all that hides another, or feeds it.
            if complaints.iter().any(|complaint| !complaint.is_at_head) {
                complaints.retain(|complaint| !complaint.is_at_head);
            }
            let mut changed = HashSet::new();
            for complaint in complaints {
                if complaint.rules.iter().all(|rule| !changed.contains(rule)) {
                    changed.extend(complaint.answer(page));
                }
            }
        }
    }
}

fn failure(compiled: &Compiled) -> String {
    let errors = compiled.messages.iter().filter(|message| !message.is_warning);
    let errors: String = errors.map(|error| error.render(&compiled.sources)).collect();
    format!("rules cannot use the ops of this file:\n{}", errors.trim_end())
}

impl Complaint {
    fn of(error: &Error, places: &[(Range<usize>, usize)]) -> Option<Self> {
        let place =
            |span: Span| places.iter().find(|(range, _)| span.file == 0 && range.contains(&span.start));
        let spans = [error.span].into_iter().chain(error.notes.iter().map(|&(span, _)| span));
        let rules: Vec<_> = spans.filter_map(place).map(|&(_, rule)| rule).collect();
        let is_at_head = place(error.span).is_some_and(|(range, _)| range.start == error.span.start);
        let notes = error.notes.iter().filter(|_| is_at_head && !is_cycle(&error.message));
        let message = notes.fold(error.message.clone(), |message, (_, note)| format!("{message}; {note}"));
        (!rules.is_empty()).then_some(Self { message, rules, is_at_head })
    }

    /// Gives the entries that it changes.
    fn answer(self, page: &mut Page) -> Vec<usize> {
        let entries = &mut page.entries;
        // The rules that need no function have passed without the others.
        let blamed =
            self.rules.iter().copied().find(|&rule| !entries[rule].needs.is_empty()).unwrap_or(self.rules[0]);
        let is_loose = |&rule: &usize| {
            !entries[rule].style.keeps_order
                && entries[rule].rule.as_ref().is_some_and(|rule| rule.commutes())
        };
        let loose: Vec<_> = self.rules.iter().copied().filter(is_loose).collect();
        let is_own = |&rule: &usize| entries[rule].pattern == entries[blamed].pattern;
        let is_hidden_by_itself = self.is_at_head
            && !is_cycle(&self.message)
            && self.rules.len() > 1
            && self.rules.iter().all(is_own);

        let is_cycle = is_cycle(&self.message);
        if is_hidden_by_itself {
            entries[self.rules[0]].is_redundant = true;
            vec![self.rules[0]]
        } else if !loose.is_empty() {
            loose.iter().for_each(|&rule| entries[rule].style.keeps_order = true);
            entries[blamed].has_ordered.extend(&loose);
            loose
        } else if is_cycle && !entries[blamed].needs.is_empty() && !entries[blamed].style.claims_to_end {
            entries[blamed].style.claims_to_end = true;
            vec![blamed]
        } else {
            // The order of operands was not the matter, unless it is one more cause of a cycle.
            let ordered = std::mem::take(&mut entries[blamed].has_ordered);
            ordered.iter().for_each(|&rule| entries[rule].style.keeps_order = is_cycle && rule == blamed);
            entries[blamed].refusal = Some(self.message);
            [ordered, vec![blamed]].concat()
        }
    }
}

fn is_cycle(message: &str) -> bool {
    message.starts_with(crate::check::ENDLESS)
}
