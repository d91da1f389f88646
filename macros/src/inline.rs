//! The tokens of a `rules!` call as rule text again, laid out as they were written.

use proc_macro::{Delimiter, Spacing, Span, TokenStream, TokenTree};

pub(crate) struct Text {
    pub text: String,
    /// Where each token starts in the text, in order.
    spans: Vec<(usize, Span)>,
    /// The line and column in the Rust file where the last token ended.
    end: (usize, usize),
    /// Whether the last token is the start of an operator such as `=>`.
    joint: bool,
}

impl Text {
    pub(crate) fn of(tokens: TokenStream) -> Self {
        let mut text = Self { text: String::new(), spans: Vec::new(), end: (1, 1), joint: false };
        text.add(tokens);
        text
    }

    /// The token at an offset of the text.
    pub(crate) fn span_at(&self, offset: usize) -> Span {
        let after = self.spans.partition_point(|&(start, _)| start <= offset);
        after.checked_sub(1).map_or_else(Span::call_site, |index| self.spans[index].1)
    }

    fn add(&mut self, tokens: TokenStream) {
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match &token {
                TokenTree::Punct(hash)
                    if hash.as_char() == '#' && tokens.peek().and_then(doc_comment).is_some() =>
                {
                    let comment = tokens.next().as_ref().and_then(doc_comment).unwrap_or_default();
                    self.push(&format!("///{}\n", comment.replace('\n', " ")), hash.span());
                    self.end = (hash.span().line() + 1, 1);
                }
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::None => ("", ""),
                    };
                    self.push(open, group.span_open());
                    self.add(group.stream());
                    self.push(close, group.span_close());
                }
                _ => self.push(&token.to_string(), token.span()),
            }
            self.joint = matches!(&token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
        }
    }

    fn push(&mut self, token: &str, span: Span) {
        let ((line, column), start) = (self.end, (span.line(), span.column()));
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        if start.0 > line && !self.joint {
            self.text += &("\n".repeat(start.0 - line) + &" ".repeat(start.1.saturating_sub(1)));
        } else if start.0 == line && start.1 >= column {
            self.text += &" ".repeat(start.1 - column);
        } else if self.text.ends_with(is_word) && (token.starts_with(is_word) || token == "$") {
            // The tokens come from another macro, and their places say nothing about the layout.
            self.text.push(' ');
        }
        self.spans.push((self.text.len(), span));
        self.text += token;
        self.end = (span.end().line(), span.end().column());
    }
}

/// The text of `[doc = "…"]`, which is how a `///` comment reaches a macro.
fn doc_comment(token: &TokenTree) -> Option<String> {
    let TokenTree::Group(group) = token else { return None };
    match syn::parse::<syn::MetaNameValue>(group.stream()).ok()? {
        syn::MetaNameValue {
            path,
            value: syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }),
            ..
        } if path.is_ident("doc") => Some(text.value()),
        _ => None,
    }
}
