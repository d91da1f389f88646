//! The items of a file, from its words alone, so that it need not parse.

use crate::{
    keywords::{MAY_BE_PRIVATE, starts_item},
    lexer::{Class, Lexeme, lex},
    parse::parse,
};
use std::ops::Range;

const MAX_HEADING_WORDS: usize = 24;

pub(super) struct Outline<'t> {
    text: &'t str,
    /// Without the comments.
    pub words: Vec<Lexeme<'t>>,
    /// In the order in which they start.
    pub items: Vec<Item<'t>>,
}

pub(super) struct Item<'t> {
    pub keyword: &'t str,
    pub is_private: bool,
    /// Its own words from the keyword on: for a `pass`, `dialect` or `foreach`, those up to the `{`.
    pub words: Range<usize>,
    /// Its bytes, with those of the items in it. One that is not finished runs up to what follows.
    pub bytes: Range<usize>,
    pub parent: Option<usize>,
}

fn nesting(word: &str) -> isize {
    isize::from(matches!(word, "(" | "[" | "{")) - isize::from(matches!(word, ")" | "]" | "}"))
}

impl<'t> Outline<'t> {
    pub(super) fn of(text: &'t str) -> Self {
        let words = lex(text).filter(|word| word.class != Class::Comment).collect();
        let (mut this, mut parent, mut at) = (Self { text, words, items: Vec::new() }, None::<usize>, 0);
        while let Some(&first) = this.words.get(at) {
            if first.text == "}" {
                if let Some(closed) = parent {
                    this.items[closed].bytes.end = first.start;
                    parent = this.items[closed].parent;
                }
                at += 1;
                continue;
            }
            let is_private = first.text == "private" && MAY_BE_PRIVATE.contains(&this.text(at + 1));
            let start = at + usize::from(is_private);
            let (keyword, end) = (this.text(start), this.end_of_item(start, this.indent(at).unwrap_or(0)));
            let last = this.words[end - 1];
            let holds_items = last.text == "{" && matches!(keyword, "pass" | "dialect" | "foreach");
            let end_byte = match last.text {
                _ if holds_items => text.len(),
                ";" => last.start,
                "}" if keyword != "def" && keyword != "fn" => last.start,
                _ => this.start_of(end),
            };
            this.items.push(Item {
                keyword,
                is_private,
                words: start..end,
                bytes: first.start..end_byte,
                parent,
            });
            parent = if holds_items { Some(this.items.len() - 1) } else { parent };
            at = end;
        }
        this
    }

    fn end_of_item(&self, start: usize, indent: usize) -> usize {
        let (keyword, mut braces) = (self.words[start].text, 0);
        for (at, word) in self.words.iter().enumerate().skip(start) {
            let is_outdented = || at > start && self.indent(at).is_some_and(|found| found <= indent);
            match word.text {
                "{" if matches!(keyword, "pass" | "dialect" | "foreach") => return at + 1,
                "{" => braces += 1,
                "}" if braces == 0 => return at,
                "}" if braces == 1 && matches!(keyword, "preset" | "use" | "enum" | "struct") => {
                    return at + 1;
                }
                "}" => braces -= 1,
                ";" if braces == 0 => return at + 1,
                "let" if braces > 0 => {}
                _ if starts_item(word.text) && is_outdented() => return at,
                _ => {}
            }
        }
        self.words.len()
    }

    /// The indentation of a word that starts its line.
    fn indent(&self, word: usize) -> Option<usize> {
        let before = &self.text[..self.words[word].start];
        let trimmed = before.trim_end_matches([' ', '\t']);
        (trimmed.is_empty() || trimmed.ends_with('\n')).then_some(before.len() - trimmed.len())
    }

    pub(super) fn start_of(&self, word: usize) -> usize {
        self.words.get(word).map_or(self.text.len(), |word| word.start)
    }

    /// The word's text, or nothing outside the file.
    pub(super) fn text(&self, word: usize) -> &'t str {
        self.words.get(word).map_or("", |word| word.text)
    }

    /// The item on one line, without the body of a `fn` or `pass`, or a long value.
    pub(super) fn heading(&self, item: &Item) -> String {
        let is_long = item.keyword == "fn" || item.words.len() > MAX_HEADING_WORDS;
        let ends = |&word: &usize| {
            self.text(word) == ";"
                || self.text(word) == "=" && is_long
                || self.text(word) == "{" && word + 1 == item.words.end
        };
        let end = item.words.clone().skip(1).find(ends).unwrap_or(item.words.end);
        self.phrase(item.words.start - usize::from(item.is_private)..end)
    }

    /// The words on one line, without comments or a last comma.
    pub(super) fn phrase(&self, words: Range<usize>) -> String {
        let mut line = String::new();
        for at in words.clone().filter(|&at| (self.text(at), self.text(at + 1)) != (",", ")")) {
            let is_apart = at > words.start && self.words[at - 1].end() < self.start_of(at);
            if is_apart && self.text(at - 1) != "(" && self.text(at) != ")" {
                line.push(' ');
            }
            line += self.text(at);
        }
        line
    }

    /// Whether the word would stand in the signature of a `fn` or `helper`, outside its body.
    pub(super) fn is_in_signature(&self, item: &Item, word: usize) -> bool {
        matches!(item.keyword, "fn" | "helper") && word <= self.find(item.words.start, item.words.end, &["="])
    }

    /// The operator `|` has space on both sides, which a closure's bar has only if there are no parameters.
    pub(super) fn is_closure_bar(&self, word: usize) -> bool {
        self.text(word) == "|"
            && ([word - 1, word + 1].iter().any(|&near| self.text(near) == "|")
                || self.words[word - 1].end() == self.start_of(word)
                || !self.text[self.words[word].end()..].starts_with(char::is_whitespace))
    }

    /// Whether the word would name a kind, in the signature of a `fn`, a `helper` or a closure.
    pub(super) fn is_kind(&self, item: &Item, mut word: usize) -> bool {
        while word > item.words.start + 2 {
            let bars = || (item.words.start..word).filter(|&at| self.is_closure_bar(at)).count();
            word = match self.text(word - 1) {
                "->" => return item.keyword != "op",
                // The argument of a region has a type instead, with no space before it.
                ":" if bars() % 2 == 1 => return self.text[self.words[word - 1].end()..].starts_with(' '),
                ":" => return self.is_in_signature(item, word),
                "fn" => word - 1,
                "[" | "(" | "," => self.opener(item, word).unwrap_or(0),
                _ => break,
            };
        }
        false
    }

    /// The name or string that the cursor is in or touches.
    pub(super) fn word_at(&self, offset: usize) -> Option<usize> {
        let after = self.words.partition_point(|word| word.start <= offset);
        (after.saturating_sub(2)..after).rfind(|&at| {
            matches!(self.words[at].class, Class::Word | Class::Str) && offset <= self.words[at].end()
        })
    }

    /// The items around this place, the innermost first.
    pub(super) fn around(&self, offset: usize) -> impl Iterator<Item = &Item<'t>> {
        self.items.iter().rev().filter(move |item| (item.bytes.start..=item.bytes.end).contains(&offset))
    }

    /// The first word from `start` on that is one of these and in no further bracket, or closes a bracket around it.
    pub(super) fn find(&self, start: usize, limit: usize, wanted: &[&str]) -> usize {
        // The depth at which each open list of a type's or an attribute's parameters stands.
        let (mut depth, mut angles) = (0, Vec::new());
        let stops = |&at: &usize| {
            let found = depth == 0 && angles.is_empty() && wanted.contains(&self.text(at));
            match self.text(at) {
                "<" if at > 0 && self.instance_name(at - 1).is_some() => angles.push(depth),
                ">" if angles.last() == Some(&depth) => drop(angles.pop()),
                _ => {}
            }
            depth += nesting(self.text(at));
            found || depth < 0
        };
        (start..limit).find(stops).unwrap_or(limit)
    }

    /// The first word of each part of a list.
    pub(super) fn parts(&self, list: Range<usize>) -> impl Iterator<Item = usize> {
        let next = move |&at: &usize| {
            Some(self.find(at, list.end, &[","]) + 1).filter(|&at| self.text(at - 1) == ",")
        };
        std::iter::successors(Some(list.start), next).take_while(move |&at| at < list.end)
    }

    /// The innermost bracket that is open before this word of the item. The `<` of an op, a type or an attribute counts as one.
    pub(super) fn opener(&self, item: &Item, word: usize) -> Option<usize> {
        let mut open = Vec::new();
        for at in item.words.start..word.min(item.words.end) {
            let in_angles = |open: &[usize]| open.last().is_some_and(|&last| self.text(last) == "<");
            match self.text(at) {
                "<" if at >= 2
                    && (self.text(at - 2) == "("
                        || in_angles(&open)
                        || self.instance_name(at - 1).is_some())
                    && self.words[at - 1].end() == self.start_of(at) =>
                {
                    open.push(at)
                }
                ">" if in_angles(&open) => drop(open.pop()),
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => drop(open.pop()),
                _ => {}
            }
        }
        open.pop()
    }

    /// The text with each item that does not parse blanked out, and with every `{` closed.
    pub(super) fn repaired(&self) -> String {
        let mut text: String = self.text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        let is_line_comment = |word: &Lexeme| word.class == Class::Comment && word.text.starts_with("//");
        lex(self.text)
            .filter(is_line_comment)
            .for_each(|word| text.replace_range(word.start..word.end(), word.text));
        let (mut kept, mut closers) = (Vec::<bool>::new(), String::new());
        for item in &self.items {
            let own = item.bytes.start..self.words[item.words.end - 1].end();
            let (written, holds_items) = (&self.text[own.clone()], self.text(item.words.end - 1) == "{");
            let keeps = item.parent.is_none_or(|parent| kept[parent])
                && parse(0, &format!("{written}{}", if holds_items { "}" } else { "" })).is_ok();
            kept.push(keeps);
            if keeps {
                text.replace_range(own, written);
            }
            match (keeps && holds_items, item.bytes.end) {
                (true, end) if end == text.len() => closers.push_str("\n}"),
                (true, end) => text.replace_range(end..=end, "}"),
                _ => {}
            }
        }
        text + &closers
    }

    /// The words after this opening bracket, up to the one that closes it.
    pub(super) fn inside(&self, opener: usize, limit: usize) -> Range<usize> {
        opener + 1..self.find(opener + 1, limit, &[])
    }
}
