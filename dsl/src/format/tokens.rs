//! A file as a row of tokens, each with its comments and its place in the grammar.

pub(super) use crate::parse::grammar::Rule as R;
use crate::{
    lexer::{Class, lex},
    parse::grammar::Grammar,
};
use pest::{Parser, iterators::Pair};

/// Rules whose parts count as parts of the rule around them.
const TRANSPARENT: [R; 7] = [
    R::values,
    R::idents,
    R::fields,
    R::parameters,
    R::call_arguments,
    R::directive_arguments,
    R::closure_signature,
];
/// Transparent rules that the `fn` or list around them is called after, because they change its layout.
const VARIANTS: [R; 2] = [R::signature, R::comprehension];

/// What stands between a token or comment and the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(clippy::enum_variant_names, reason = "each says on which line a token stands")]
pub(super) enum Gap {
    SameLine,
    NewLine,
    BlankLine,
}

pub(super) struct Comment<'t> {
    pub text: &'t str,
    pub gap: Gap,
}

pub(super) struct Token<'t> {
    pub text: &'t str,
    /// Its own rule, or else the one that spells it out.
    pub rule: R,
    /// The innermost node that holds both it and the token before it.
    pub owner: usize,
    /// Those right before it.
    pub comments: Vec<Comment<'t>>,
    pub gap: Gap,
    /// How many brackets are open right before it.
    pub depth: usize,
}

/// A use of a rule, with the indices of its first and last token.
pub(super) struct Node {
    pub rule: R,
    pub is_item: bool,
    pub first: usize,
    pub last: usize,
}

/// The last token is empty, and holds the comments at the end of the file. The first node is the file.
pub(super) struct Tokens<'t> {
    pub all: Vec<Token<'t>>,
    /// In the order in which they start.
    pub nodes: Vec<Node>,
}

impl Node {
    /// Whether the layout, and not the author, decides on a last comma before this bracket.
    pub(super) fn decides_comma_before(&self, bracket: &str) -> bool {
        matches!((self.rule, bracket), (R::list, "]") | (R::signature, ")"))
    }
}

impl Token<'_> {
    pub(super) fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{") || self.text == "<" && self.rule != R::operator
    }

    pub(super) fn is_operator(&self) -> bool {
        [R::operator, R::arithmetic].contains(&self.rule)
    }

    pub(super) fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}") || self.rule == R::close_angle
    }

    /// Whether it stands on a later line than the token before it.
    pub(super) fn is_broken(&self) -> bool {
        self.gap != Gap::SameLine || self.comments.iter().any(|comment| comment.gap != Gap::SameLine)
    }
}

impl<'t> Tokens<'t> {
    pub(super) fn read(text: &'t str) -> Option<Self> {
        let file = Node { rule: R::file, is_item: false, first: 0, last: 0 };
        let tokens = Tokens { all: Vec::new(), nodes: vec![file] };
        let mut reader =
            Reader { text, at: 0, end_of_last: 0, comments: Vec::new(), open: vec![0], depth: 0, tokens };
        Grammar::parse(R::file, text).ok()?.for_each(|pair| reader.pair(pair));
        reader.catch_up(text.len());
        reader.token("", text.len(), R::EOI);
        Some(reader.tokens)
    }

    pub(super) fn says_the_same_as(&self, other: &Self) -> bool {
        let same = |(a, b): (&Token, &Token)| {
            (a.text, a.rule, a.owner) == (b.text, b.rule, b.owner)
                && a.comments
                    .iter()
                    .map(|comment| comment.text)
                    .eq(b.comments.iter().map(|comment| comment.text))
        };
        self.all.len() == other.all.len() && self.all.iter().zip(&other.all).all(same)
    }

    pub(super) fn owner(&self, index: usize) -> &Node {
        &self.nodes[self.all[index].owner]
    }

    /// Whether the token is the bar that opens a closure's parameters.
    pub(super) fn opens_closure(&self, index: usize) -> bool {
        self.all[index].text == "|" && self.owner(index + 1).first == index
    }

    /// The round brackets of a signature, if the token is the first inside them or the closing one.
    pub(super) fn parameter_list(&self, index: usize) -> Option<(usize, usize)> {
        let (token, owner) = (&self.all[index], self.owner(index));
        let open = owner.first + 2;
        if owner.rule != R::signature || index != open + 1 && token.text != ")" {
            return None;
        }
        let closes = |&at: &usize| self.all[at].owner == token.owner && self.all[at].text == ")";
        Some((open, (index..=owner.last).find(closes)?))
    }

    /// Whether a space stands before the token, if it is on the same line as the one before.
    pub(super) fn is_spaced(&self, index: usize) -> bool {
        let (before, token, owner) = (&self.all[index - 1], &self.all[index], self.owner(index));
        match (before.text, token.text) {
            ("{", next) => next != "}",
            (_, "}") => true,
            _ if before.opens() || token.closes() || self.is_attached(index) => false,
            ("|", next) if self.opens_closure(index - 1) => next == "|",
            (_, "|") => token.is_operator() || self.opens_closure(index),
            (_, "(") if token.rule == R::open_paren => owner.rule == R::foreach,
            (_, "(") => ![R::call, R::directive].contains(&token.rule),
            (_, "<") => !token.opens(),
            _ => true,
        }
    }

    /// Whether the token follows the one before it with neither a space nor a line break.
    pub(super) fn is_attached(&self, index: usize) -> bool {
        let (before, token, owner) = (&self.all[index - 1], &self.all[index], self.owner(index).rule);
        matches!(token.text, "," | ";" | "?" | "...")
            || [R::term, R::parameter, R::annotation, R::attribute_piece, R::instance, R::shaped].contains(&owner)
            || token.text == ":" && ![R::definition, R::type_rule].contains(&owner)
            || [R::not, R::complement].contains(&before.rule)
            // With its sign, the number would be another token.
            || before.rule == R::minus && !token.text.starts_with(|first: char| first.is_ascii_digit())
    }
}

struct Reader<'t> {
    text: &'t str,
    /// How far the text has been read.
    at: usize,
    /// Where the last token or comment ends.
    end_of_last: usize,
    comments: Vec<Comment<'t>>,
    open: Vec<usize>,
    depth: usize,
    tokens: Tokens<'t>,
}

impl<'t> Reader<'t> {
    fn pair(&mut self, pair: Pair<'t, R>) {
        let (rule, span) = (pair.as_rule(), pair.as_span());
        self.catch_up(span.start());
        let mut parts = pair.into_inner().peekable();
        if parts.peek().is_none() {
            if !span.as_str().is_empty() {
                self.token(span.as_str(), span.start(), rule);
                self.at = span.end();
            }
        } else if VARIANTS.contains(&rule) {
            self.tokens.nodes[self.open[self.open.len() - 1]].rule = rule;
            parts.for_each(|part| self.pair(part));
        } else if TRANSPARENT.contains(&rule) {
            parts.for_each(|part| self.pair(part));
        } else {
            let (node, first) = (self.tokens.nodes.len(), self.tokens.all.len());
            self.tokens.nodes.push(Node { rule, is_item: self.innermost() == R::item, first, last: first });
            self.open.push(node);
            parts.for_each(|part| self.pair(part));
            self.catch_up(span.end());
            self.open.pop();
            self.tokens.nodes[node].last = self.tokens.all.len() - 1;
        }
    }

    fn innermost(&self) -> R {
        self.tokens.nodes[self.open[self.open.len() - 1]].rule
    }

    /// Reads the comments, and the tokens that have no rule of their own, up to this place.
    fn catch_up(&mut self, end: usize) {
        let (start, text) = (self.at, self.text);
        self.at = end.max(start);
        for lexeme in lex(&text[start..self.at]) {
            let at = start + lexeme.start;
            if lexeme.class == Class::Comment {
                let gap = self.gap(lexeme.text, at);
                self.comments.push(Comment { text: lexeme.text, gap });
            } else {
                self.token(lexeme.text, at, self.innermost());
            }
        }
    }

    fn gap(&mut self, text: &str, start: usize) -> Gap {
        let between = &self.text[std::mem::replace(&mut self.end_of_last, start + text.len())..start];
        [Gap::SameLine, Gap::NewLine, Gap::BlankLine][between.matches('\n').count().min(2)]
    }

    fn token(&mut self, text: &'t str, start: usize, rule: R) {
        let Tokens { all, nodes } = &mut self.tokens;
        if let Some(comma) =
            all.pop_if(|last| last.text == "," && nodes[last.owner].decides_comma_before(text))
        {
            self.comments.splice(..0, comma.comments);
        }
        let owner = self.open.iter().copied().rfind(|&node| nodes[node].first < all.len()).unwrap_or(0);
        let (gap, mut comments) = (self.gap(text, start), std::mem::take(&mut self.comments));
        let mut token = Token { text, rule, owner, comments: Vec::new(), gap, depth: self.depth };
        let mut ends_line = false;
        for comment in &mut comments {
            comment.gap = comment.gap.max(if ends_line { Gap::NewLine } else { Gap::SameLine });
            ends_line = comment.text.starts_with("//");
        }
        token.gap = token.gap.max(if ends_line { Gap::NewLine } else { Gap::SameLine });
        token.comments = comments;
        self.depth = (self.depth + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
        self.tokens.all.push(token);
    }
}
