//! `--verify-diagnostics`: the `expected-error {{…}}` comments of MLIR's tests.

use super::files::Source;
use downhaul_driver::{Diagnostic, Position};
use regex::Regex;
use std::collections::HashMap;

struct Expectation<'s> {
    /// Where the comment is.
    position: Position,
    severity: &'s str,
    text: &'s str,
    pattern: Result<Regex, regex::Error>,
    met: bool,
}

/// An error for each message that no comment announces, and for each comment whose message did not come.
pub(super) fn unmet(source: &Source, messages: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut expectations = expectations(source);
    let error = |position, message| {
        let mut error = Diagnostic::error(message);
        error.position = position;
        error
    };
    let mut problems = Vec::new();
    for message in &messages {
        let mut meets = |message: &Diagnostic, line| {
            let mut candidates = expectations.get_mut(&line).into_iter().flatten().filter(|expected| {
                expected.severity == message.severity.to_string()
                    && expected.pattern.as_ref().is_ok_and(|pattern| pattern.is_match(&message.message))
            });
            candidates.by_ref().map(|expected| expected.met = true).count() > 0
        };
        let line = |message: &Diagnostic| message.position.as_ref().map(|position| position.line);
        for part in [message].into_iter().chain(&message.notes) {
            // The reasons why rules failed have no place of their own. A test may name them, and need not.
            let is_optional = part.position.is_none() && !std::ptr::eq(part, message);
            if !meets(part, line(part).or(line(message))) && !is_optional {
                problems.push(error(
                    part.position.clone(),
                    format!("unexpected {}: {}", part.severity, part.message),
                ));
            }
        }
    }
    let mut missing: Vec<_> = expectations.into_values().flatten().filter(|expected| !expected.met).collect();
    missing.sort_by_key(|expected| expected.position.line);
    problems.extend(missing.into_iter().map(|Expectation { position, severity, text, pattern, .. }| {
        match pattern {
            Ok(_) => error(Some(position), format!("expected {severity} \"{text}\" was not produced")),
            Err(problem) => error(Some(position), format!("invalid regular expression: {problem}")),
        }
    }));
    problems
}

/// By the line that they are about.
fn expectations(source: &Source) -> HashMap<Option<usize>, Vec<Expectation<'_>>> {
    let comment = Regex::new(
        r"expected-(error|warning|remark|note)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}",
    );
    let comment = comment.expect("the expression is valid");
    let found: Vec<_> = source.text.lines().map(|line| comment.captures(line)).collect();
    let mut all = HashMap::<_, Vec<_>>::new();
    for (index, parts) in found.iter().enumerate().filter_map(|(index, parts)| Some((index, parts.as_ref()?)))
    {
        let [whole, severity, text] =
            [0, 1, 4].map(|group| parts.get(group).expect("the group is not optional"));
        let about = match parts.get(3).map(|designator| designator.as_str()) {
            None => Some(index),
            Some("above") => (0..index).rfind(|&line| found[line].is_none()),
            Some("below") => (index..found.len()).find(|&line| found[line].is_none()),
            Some(offset) => offset.parse().ok().and_then(|offset| index.checked_add_signed(offset)),
        };
        let (severity, text) = (severity.as_str(), text.as_str());
        let pattern =
            Regex::new(&if parts.get(2).is_some() { with_expressions(text) } else { regex::escape(text) });
        let position = Position { file: source.name.clone(), line: index + 1, column: whole.start() + 1 };
        all.entry(about.map(|index| index + 1)).or_default().push(Expectation {
            position,
            severity,
            text,
            pattern,
            met: false,
        });
    }
    all
}

/// Plain text, with a regular expression between each `{{` and `}}`.
fn with_expressions(text: &str) -> String {
    let piece = |piece: &str| match piece.split_once("{{") {
        Some((plain, expression)) => format!("{}(?:{expression})", regex::escape(plain)),
        None => regex::escape(piece),
    };
    text.split("}}").map(piece).collect()
}
