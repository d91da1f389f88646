//! Where a line must break, may break, and had best break.

use super::tokens::{Gap, R, Tokens};

/// What one more open bracket adds to the cost of a break.
const BRACKET: usize = 10;

impl Tokens<'_> {
    /// Removes the author's breaks and blank lines where the style has none.
    pub(super) fn tidy(&mut self) {
        for index in 1..self.all.len() {
            let starts_body = self.all[index].rule == R::open_brace;
            let joins = self.is_attached(index)
                || starts_body
                || self.all[index - 1].rule == R::private
                || self.all[index - 1].text == "{" && self.all[index].text == "}";
            let (after_opener, token) = (self.all[index - 1].opens(), &mut self.all[index]);
            if joins && token.comments.is_empty() {
                token.gap = Gap::SameLine;
            }
            if token.closes() {
                token.gap = token.gap.min(Gap::NewLine);
            }
            if after_opener {
                let gaps = token.comments.iter_mut().map(|comment| &mut comment.gap).chain([&mut token.gap]);
                gaps.filter(|gap| **gap != Gap::SameLine).take(1).for_each(|gap| *gap = Gap::NewLine);
            }
        }
    }

    pub(super) fn break_before(&mut self, index: usize) {
        self.all[index].gap = Gap::NewLine;
    }

    /// Adds the breaks that others call for: a block, list, signature or `if` that takes several lines is opened up.
    /// Returns whether there were any.
    pub(super) fn settle(&mut self) -> bool {
        let mut opened_up = vec![false; self.nodes.len()];
        let mut breaks_up_to = Vec::with_capacity(self.all.len());
        for token in &self.all {
            breaks_up_to.push(breaks_up_to.last().unwrap_or(&0) + usize::from(token.is_broken()));
            opened_up[token.owner] |=
                token.is_broken() && (self.nodes[token.owner].rule != R::conditional || token.text == "else");
        }
        let is_missing = |&index: &usize| {
            let (before, token, owner) = (&self.all[index - 1], &self.all[index], self.owner(index));
            let is_edge = |open, close| before.text == open || token.text == close;
            let calls_for_it = match owner.rule {
                _ if before.opens() && token.closes() => false,
                R::file => token.rule != R::EOI,
                R::items => true,
                R::block | R::settings => {
                    (is_edge("{", "}") || before.text == ";")
                        && breaks_up_to[owner.last] > breaks_up_to[owner.first]
                }
                R::signature => self
                    .parameter_list(index)
                    .is_some_and(|(open, close)| breaks_up_to[close] > breaks_up_to[open]),
                R::list | R::comprehension => is_edge("[", "]") && opened_up[token.owner],
                R::enumeration | R::structure | R::choices => is_edge("{", "}") && opened_up[token.owner],
                R::conditional => token.text == "else" && !before.is_broken() && opened_up[token.owner],
                _ => false,
            };
            calls_for_it && !token.is_broken()
        };
        let missing: Vec<_> = (1..self.all.len()).filter(is_missing).collect();
        missing.iter().for_each(|&index| self.break_before(index));
        !missing.is_empty()
    }

    /// How bad a break before the token is, if there may be one. `rest_fits` says whether it would be the only one.
    pub(super) fn cost(&self, index: usize, rest_fits: bool) -> Option<usize> {
        let (before, token, owner) = (&self.all[index - 1], &self.all[index], self.owner(index));
        if token.closes() || self.is_attached(index) {
            return None;
        }
        let is_statement = owner.is_item || owner.rule == R::binding;
        let outside = BRACKET * token.depth;
        let within = match (before.text, token.text) {
            ("{", "let") if !rest_fits => return Some(token.depth),
            ("{", _) if owner.rule == R::block => return Some(outside + if rest_fits { 3 } else { 6 }),
            ("{", _) => return Some(outside),
            ("[", _) if [R::list, R::comprehension].contains(&owner.rule) => return Some(outside + BRACKET),
            // A signature stays on one line unless it is too long by itself.
            ("(", _) if owner.rule == R::signature => BRACKET,
            (",", _) if owner.rule == R::signature => BRACKET + 1,
            (_, "->") if [R::signature, R::closure].contains(&owner.rule) => return None,
            ("=>" | "=", "{" | "[") => return None,
            ("=>", _) => 0,
            ("=", next) if is_statement && (rest_fits || next == "if") => 0,
            (",", _) if [R::closure, R::kinds, R::comprehension, R::loop_names].contains(&owner.rule) => {
                3 * BRACKET
            }
            _ if token.rule == R::kw_for => 1,
            (_, "if") if owner.rule == R::comprehension => 2,
            (",", _) => 1,
            (_, "else") => 2,
            (_, "||") => 4,
            (_, "&&") => 5,
            ("|", next) if !before.is_operator() && !self.opens_closure(index - 1) && next != "{" => 0,
            _ if token.is_operator() => BRACKET + 5,
            ("=", _) if is_statement => BRACKET + 2,
            _ if self.starts_clause(index) => 1,
            (">", "(") if owner.rule == R::op => 2,
            _ if owner.rule == R::dag && before.rule != R::dag && token.text != "<" => 3,
            _ if [R::syntax, R::optional_pieces].contains(&owner.rule) && index > owner.first + 1 => {
                if token.text == "\",\"" || token.text == "\":\"" || token.text == "(" { 2 } else { 3 }
            }
            ("(", _) if before.rule == R::call => 4,
            _ => return None,
        };
        Some(outside + BRACKET + within)
    }

    /// Whether the token starts one of the later parts of a rule or op, such as its guard.
    fn starts_clause(&self, index: usize) -> bool {
        let (before, token, owner) = (&self.all[index - 1], &self.all[index], self.owner(index));
        owner.is_item
            && index > owner.first + 2
            && (token.rule == R::arrow || token.text.starts_with(char::is_lowercase))
            && !before.opens()
            && !matches!(before.text, ":" | "->" | "in")
            && token.rule != R::kw_in
    }
}
