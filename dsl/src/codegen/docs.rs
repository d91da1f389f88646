//! Doc comments of rules as rustdoc.

use proc_macro2::TokenStream;
use quote::quote;

/// Doc attributes, from the author's lines or else from `fallback`.
pub(super) fn doc(lines: &[String], fallback: &str) -> TokenStream {
    let own = lines.iter().map(String::as_str);
    let lines = own.chain((lines.is_empty() && !fallback.is_empty()).then_some(fallback));
    let lines = without_doctests(lines.flat_map(|line| line.split(['\r', '\n'])));
    let lines = lines.iter().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// The fence that the line starts with, and what follows it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let rest = ['`', '~']
        .into_iter()
        .map(|mark| line.trim_start_matches(mark))
        .find(|rest| line.len() - rest.len() >= 3)?;
    (!rest.contains('`')).then(|| line.split_at(line.len() - rest.len()))
}

/// Marks each code block that names no language as text, since rustdoc would run it as a test.
fn without_doctests<'l>(lines: impl Iterator<Item = &'l str>) -> Vec<String> {
    let is_blank = |line: &str| line.trim().is_empty();
    let is_indented = |line: &&str| !is_blank(line) && (line.starts_with("    ") || line.starts_with('\t'));
    let (mut lines, mut marked) = (lines.peekable(), Vec::<String>::new());
    while let Some(line) = lines.next() {
        if let Some((opener, language)) = fence(line) {
            marked.push(if language.is_empty() {
                format!("{}text", line.trim_end())
            } else {
                line.to_owned()
            });
            let closes = |line: &&str| {
                fence(line).is_some_and(|(found, rest)| found.starts_with(opener) && rest.is_empty())
            };
            marked.extend(std::iter::from_fn(|| lines.next_if(|line| !closes(line))).map(str::to_owned));
            marked.push(lines.next().unwrap_or(opener).to_owned());
        } else if is_indented(&line) && marked.last().is_none_or(|above| is_blank(above)) {
            let rest = std::iter::from_fn(|| lines.next_if(is_indented));
            marked.extend(["```text", line].into_iter().chain(rest).chain(["```"]).map(str::to_owned));
        } else {
            marked.push(line.to_owned());
        }
    }
    marked
}
