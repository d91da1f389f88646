//! Formats generated code for review.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// Where prettyplease breaks lines.
pub(super) const MARGIN: usize = 89;
pub(super) const INDENT: usize = 4;

/// One item of a module.
pub(super) enum Item {
    Code(TokenStream),
    /// A table, which is laid out already.
    Table(String),
}

impl From<TokenStream> for Item {
    fn from(code: TokenStream) -> Self {
        Self::Code(code)
    }
}

impl Item {
    pub(super) fn tokens(&self) -> TokenStream {
        match self {
            Self::Code(code) => code.clone(),
            Self::Table(text) => text.parse().expect("a table is made of tokens"),
        }
    }

    pub(super) fn text(&self) -> String {
        match self {
            Self::Code(code) => {
                let file = syn::parse2(code.clone()).expect("generated code is valid Rust");
                fill_arrays(&prettyplease::unparse(&file))
            }
            Self::Table(text) => text.clone(),
        }
    }
}

/// The tokens on one line, spaced as rustfmt spaces data.
pub(super) fn one_line(code: &TokenStream) -> String {
    let (mut text, mut continues_path) = (String::new(), false);
    for token in code.clone() {
        match &token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => (" { ", " }"),
                    Delimiter::None => ("", ""),
                };
                text.extend([open, &one_line(&group.stream()), close]);
            }
            TokenTree::Punct(mark) => {
                text.push(mark.as_char());
                let is_spaced =
                    ",:".contains(mark.as_char()) && mark.spacing() == Spacing::Alone && !continues_path;
                text.extend(is_spaced.then_some(' '));
            }
            TokenTree::Ident(_) | TokenTree::Literal(_) => {
                text.extend(
                    text.ends_with(|last: char| last.is_alphanumeric() || last == '_').then_some(' '),
                );
                text += &token.to_string();
            }
        }
        continues_path = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':' && mark.spacing() == Spacing::Joint);
    }
    text
}

/// `before[a, b]after` at this indentation: on one line if it fits, and else with as many items on each line as fit.
pub(super) fn array(indent: usize, before: &str, items: &[String], after: &str) -> String {
    let (margin, line) = (" ".repeat(indent), format!("{before}[{}]{after}", items.join(", ")));
    if indent + line.len() <= MARGIN {
        return format!("{margin}{line}\n");
    }
    let items: Vec<_> = items.iter().map(|item| format!("{item},")).collect();
    format!(
        "{margin}{before}[\n{}{margin}]{after}\n",
        fill(indent + INDENT, items.iter().map(String::as_str))
    )
}

/// Text from [`one_line`] at this indentation, broken after commas that are in no string.
pub(super) fn wrapped(indent: usize, text: &str) -> String {
    let (mut in_string, mut previous) = (false, ' ');
    let is_break = |next: char| {
        let (is_escaped, follows_comma) = (previous == '\\', previous == ',');
        in_string ^= next == '"' && !is_escaped;
        previous = if is_escaped { ' ' } else { next };
        next == ' ' && follows_comma && !in_string
    };
    let filled = fill(indent, text.split(is_break));
    match filled.split_once('\n') {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{first}\n{}", fill(indent + INDENT, rest.lines().map(str::trim)))
        }
        _ => filled,
    }
}

fn fill<'i>(indent: usize, items: impl IntoIterator<Item = &'i str>) -> String {
    let mut lines = Vec::<String>::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + item.len() <= MARGIN => line.extend([" ", item]),
            _ => lines.push(" ".repeat(indent) + item),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Fills the lines of each array of literals, as rustfmt does.
fn fill_arrays(text: &str) -> String {
    let (lines, mut filled, mut next) = (Vec::from_iter(text.lines()), String::new(), 0);
    let is_literal = |line: &&&str| {
        line.trim_start().starts_with(|first: char| first.is_ascii_digit() || "\"-".contains(first))
            && line.ends_with(',')
    };
    while let Some(&line) = lines.get(next) {
        filled.extend([line, "\n"]);
        next += 1;
        if line.ends_with('[') && !line.trim_start().starts_with("///") {
            let items: Vec<_> = lines[next..].iter().take_while(is_literal).collect();
            let indent = items.first().map_or(0, |first| first.len() - first.trim_start().len());
            filled += &fill(indent, items.iter().map(|item| item.trim_start()));
            next += items.len();
        }
    }
    filled
}
