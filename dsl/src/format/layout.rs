//! Tokens to lines.

use super::tokens::{Gap, R, Tokens};

const WIDTH: usize = 120;
const INDENT: usize = 2;

/// Breaks are only ever added, and until none is, so formatting the result again changes nothing.
pub(super) fn lay_out(tokens: &mut Tokens) -> String {
    tokens.tidy();
    loop {
        while tokens.settle() {}
        let levels = vec![Levels::default(); tokens.nodes.len()];
        let mut page = Page { tokens, levels, started_nodes: 1, text: String::new(), wrapped: false };
        page.write();
        if !page.wrapped {
            return page.text;
        }
    }
}

/// A node's indentation.
#[derive(Clone, Copy, Default)]
struct Levels {
    /// Where it starts. Its later lines hang from this.
    start: usize,
    /// That of its latest part.
    current: usize,
}

struct Page<'p, 't> {
    tokens: &'p mut Tokens<'t>,
    levels: Vec<Levels>,
    started_nodes: usize,
    text: String,
    /// Whether a line was too long and got a break.
    wrapped: bool,
}

impl Page<'_, '_> {
    fn write(&mut self) {
        // A new break may call for others in its item, so the item's later lines wait for the next round.
        let mut waits = false;
        for index in 0..self.tokens.all.len() {
            let (indent, starts_line) =
                (self.indent(index), index == 0 || self.tokens.all[index].is_broken());
            self.write_token(index, indent);
            self.note_levels(index, starts_line.then_some(indent));
            waits &= ![R::file, R::items].contains(&self.tokens.owner(index).rule);
            if starts_line
                && !waits
                && let Some(place) = self.best_break(index, indent)
            {
                let stays_in_its_row = self.tokens.all[place].owner == self.tokens.all[index].owner
                    && self.tokens.all[place - 1].text == ",";
                self.tokens.break_before(place);
                (self.wrapped, waits) = (true, !stays_in_its_row);
            }
        }
        self.text.truncate(self.text.trim_end().len());
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// The token's indentation, if it starts a line.
    fn indent(&self, index: usize) -> usize {
        let (token, owner) = (&self.tokens.all[index], self.tokens.owner(index));
        let lines_up = token.closes()
            || owner.rule == R::file
            || token.text == "else" && self.tokens.all[owner.first].is_broken();
        self.levels[token.owner].start + if lines_up { 0 } else { INDENT }
    }

    fn note_levels(&mut self, index: usize, indent: Option<usize>) {
        let (token, owner) = (&self.tokens.all[index], self.tokens.owner(index));
        let levels = &mut self.levels[token.owner];
        let is_body = token.text == "{" && owner.is_item;
        levels.current =
            indent.unwrap_or(if is_body || token.closes() { levels.start } else { levels.current });
        let level = levels.current;
        while self.tokens.nodes.get(self.started_nodes).is_some_and(|node| node.first == index) {
            self.levels[self.started_nodes] = Levels { start: level, current: level };
            self.started_nodes += 1;
        }
    }

    fn write_token(&mut self, index: usize, indent: usize) {
        let token = &self.tokens.all[index];
        let mut spaced = index > 0 && self.tokens.is_spaced(index);
        let mut put = |text: &str, gap, indent: usize, spaced| {
            match gap {
                _ if self.text.is_empty() => {}
                Gap::SameLine => self.text.push_str(if spaced { " " } else { "" }),
                Gap::NewLine => self.text.push_str(&format!("\n{:indent$}", "")),
                Gap::BlankLine => self.text.push_str(&format!("\n\n{:indent$}", "")),
            }
            self.text.push_str(text);
        };
        for comment in &token.comments {
            put(comment.text, comment.gap, if token.closes() { indent + INDENT } else { indent }, true);
            spaced = !matches!(token.text, "," | ";" | ")" | "]");
        }
        put(token.text, token.gap, indent, spaced);
        if self.gets_comma(index) {
            self.text.push(',');
        }
    }

    /// Whether the token ends the last item of a list whose closing bracket has a line to itself.
    fn gets_comma(&self, index: usize) -> bool {
        let next = self.tokens.all.get(index + 1).filter(|next| next.is_broken());
        next.is_some_and(|next| self.tokens.owner(index + 1).decides_comma_before(next.text))
            && !self.tokens.all[index].opens()
    }

    /// Where the line that starts with this token should break, if it is too long. Comments do not count.
    fn best_break(&self, first: usize, indent: usize) -> Option<usize> {
        let tokens = &self.tokens;
        let mut column = indent;
        // Each token of the line with its columns, as far as a break and one more line could reach.
        let places: Vec<_> = (first..tokens.all.len())
            .take_while(|&index| index == first || !tokens.all[index].is_broken())
            .map_while(|index| {
                let start = column + usize::from(index > first && tokens.is_spaced(index));
                column = start + tokens.all[index].text.chars().count() + usize::from(self.gets_comma(index));
                (start <= indent + 2 * WIDTH).then_some((index, start))
            })
            .collect();
        if column <= WIDTH {
            return None;
        }
        let hanging = indent + INDENT;
        let candidate = |&(index, start): &(usize, usize)| {
            let cost = tokens.cost(index, hanging + column - start <= WIDTH)?;
            // A line that cannot be made to fit breaks as soon as it can.
            Some((start.max(WIDTH + 1), cost, std::cmp::Reverse(index)))
        };
        let worth_it = places.iter().skip(1).filter(|&&(_, start)| start > hanging && hanging < WIDTH / 2);
        worth_it.filter_map(candidate).min().map(|(.., index)| index.0)
    }
}
