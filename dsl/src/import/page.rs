//! The rule file: its includes, the functions to write, and an entry for each rule.

use super::{
    draft::Variant,
    drr::quotation,
    functions::Function,
    native::SUPPORT,
    print::{self, Style},
    rule::Rule,
};
use crate::{format::format, ods::records::Place};
use std::ops::Range;

/// Of a comment's text.
const WIDTH: usize = 112;

const DIFFERENCES: &str = "Unlike DRR's patterns, these rules match a commutative op in either order, and fire only on the \
    usual element types and on those that they name. With `elements any;` in the pass they fire on all.";

pub(super) struct Entry {
    /// The number of the pattern that it comes from.
    pub pattern: usize,
    pub name: String,
    doc: Vec<String>,
    pub place: Place,
    pub rule: Option<Rule>,
    pub style: Style,
    pub needs: Vec<String>,
    remarks: Vec<String>,
    pub refusal: Option<String>,
    /// Whether another rule of its pattern takes all that it matches.
    pub is_redundant: bool,
    /// The entries that keep DRR's order of operands for its sake.
    pub has_ordered: Vec<usize>,
}

impl Entry {
    pub(super) fn new(
        pattern: usize,
        name: String,
        doc: Vec<String>,
        place: Place,
        variant: Variant,
    ) -> Self {
        let Variant { rule, needs, remarks, .. } = variant;
        let refusal = rule.as_ref().err().cloned();
        // In either order it would match what it builds.
        let style =
            Style { keeps_order: rule.as_ref().is_ok_and(Rule::swaps_operands), claims_to_end: false };
        Self {
            pattern,
            name,
            doc,
            place,
            rule: rule.ok(),
            style,
            needs,
            remarks,
            refusal,
            is_redundant: false,
            has_ordered: Vec::new(),
        }
    }

    pub(super) fn is_live(&self) -> bool {
        self.refusal.is_none() && self.needs.is_empty()
    }

    fn unformatted(&self) -> Option<String> {
        Some(print::definition(self.rule.as_ref()?, &self.name, self.style))
    }

    /// Formatted, or else why it cannot be.
    pub(super) fn definition(&self) -> Option<Result<String, String>> {
        let formatted = format("", &format!("pass p {{\n{}\n}}\n", self.unformatted()?));
        Some(formatted.map_err(|(errors, _)| errors[0].message.clone()).map(|text| {
            let lines = text.lines().filter_map(|line| line.strip_prefix("  "));
            lines.map(|line| line.to_owned() + "\n").collect()
        }))
    }

    fn text(&self) -> String {
        let mut notes = Vec::new();
        if !self.needs.is_empty() {
            notes.push(format!("TODO: Write {}.", self.needs.join(", ")));
        }
        notes.extend(
            self.style
                .claims_to_end
                .then(|| "TODO: The checks cannot see that it ends. Confirm that.".to_owned()),
        );
        notes.extend(self.refusal.iter().map(|refusal| format!("TODO: It is refused: {refusal}.")));
        notes.extend(
            self.style
                .keeps_order
                .then(|| "`_...` keeps the order of a commutative op's operands.".to_owned()),
        );
        let notes: String =
            notes.iter().chain(&self.remarks).map(|note| comment("//", &wrapped(note))).collect();
        let doc = comment("///", &self.doc.join("\n"));
        match self.definition() {
            Some(Ok(definition)) if self.is_live() => notes + &doc + &definition,
            Some(Ok(definition)) => notes + &doc + &comment("//", &definition),
            None | Some(Err(_)) => {
                format!("{notes}{doc}// {} in DRR:\n{}", self.name, comment("//", &quotation(&self.place)))
            }
        }
    }
}

pub(super) struct Page {
    /// The name of the TableGen file.
    pub origin: String,
    pub includes: String,
    pub pass: String,
    pub functions: Vec<Function>,
    pub entries: Vec<Entry>,
}

impl Page {
    /// The rules that are not refused, for the checks, and where each entry stands in that text.
    pub(super) fn trial(&self, with_functions: bool) -> (String, Vec<(Range<usize>, usize)>) {
        let (mut text, mut places) = (format!("{}pass {} {{\n", self.includes, self.pass), Vec::new());
        for (index, entry) in self.entries.iter().enumerate() {
            if entry.refusal.is_none() && !entry.is_redundant && (with_functions || entry.needs.is_empty()) {
                let start = text.len();
                text.extend(entry.unformatted().into_iter().chain(["\n".to_owned()]));
                places.push((start..text.len(), index));
            }
        }
        text += "}\n";
        text.extend(self.functions.iter().filter(|_| with_functions).map(declarations));
        text.extend(SUPPORT.map(|(_, definition)| definition));
        (text, places)
    }

    pub(super) fn text(&self) -> String {
        let mut parts = vec![comment("//", &wrapped(DIFFERENCES)), self.includes.clone()];
        let (live, all) = (self.support(Entry::is_live), self.support(|_| true));
        parts.extend(live.iter().map(|&definition| definition.to_owned() + "\n"));
        let users = |function: &Function| {
            let is_user =
                |entry: &&Entry| function.signatures.iter().any(|(name, _)| entry.needs.contains(name));
            self.entries.iter().filter(is_user).count()
        };
        let functions: Vec<_> = self.functions.iter().filter(|function| users(function) > 0).collect();
        if !functions.is_empty() {
            let task = "TODO: Each `helper` below stands for a piece of C++. Write it in Rust, or as a `fn` of the same kinds, \
                and then uncomment the rules that call it.";
            parts.push(comment("//", &wrapped(task)));
        }
        parts.extend(
            all.iter()
                .filter(|definition| !live.contains(definition))
                .map(|definition| comment("//", definition)),
        );
        for function in functions {
            let effect =
                function.is_effect.then_some("DRR runs it for its effect, so its result is ignored.");
            let summary =
                comment("//", &wrapped(&format!("{}\n{}", function.summary, effect.unwrap_or_default())));
            parts.push(
                summary
                    + &comment("// C++:", &wrapped(&function.cpp))
                    + &comment("//", &declarations(function)),
            );
        }
        let entries: Vec<_> = self.entries.iter().map(Entry::text).collect();
        let doc = comment("///", &format!("The patterns of {}.", self.origin));
        parts.push(format!("{doc}pass {} {{\n{}}}\n", self.pass, entries.join("\n")));
        parts.join("\n")
    }

    /// The definitions of the supporting functions that some entries call.
    fn support(&self, is_counted: impl Fn(&Entry) -> bool) -> Vec<&'static str> {
        let mut callers: String =
            self.entries.iter().filter(|entry| is_counted(entry)).filter_map(Entry::unformatted).collect();
        let mut called = Vec::new();
        for (name, definition) in SUPPORT.into_iter().rev() {
            let is_call = |(at, _): (usize, &str)| {
                !callers[..at].ends_with(|it: char| it.is_ascii_alphanumeric() || it == '_')
            };
            if callers.match_indices(&format!("{name}(")).any(is_call) {
                callers += definition;
                called.insert(0, definition);
            }
        }
        called
    }
}

fn declarations(function: &Function) -> String {
    function.signatures.iter().map(|(name, signature)| format!("helper {name}{signature};\n")).collect()
}

/// Each line after the mark. Other characters that could end a line, or hide its text, become spaces.
fn comment(mark: &str, text: &str) -> String {
    let is_hidden =
        |it: char| it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.lines()
        .map(|line| format!("{mark} {}", line.replace(is_hidden, " ")).trim_end().to_owned() + "\n")
        .collect()
}

fn wrapped(text: &str) -> String {
    let mut lines = Vec::<String>::new();
    for line in text.lines() {
        let first = lines.len();
        for word in line.split_whitespace() {
            match lines[first..].last_mut() {
                Some(last) if last.len() + word.len() < WIDTH => *last += &format!(" {word}"),
                _ => lines.push(word.to_owned()),
            }
        }
    }
    lines.join("\n")
}
