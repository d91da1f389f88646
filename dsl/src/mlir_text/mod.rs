//! Reads the types and attributes that rules write in MLIR's syntax. The builtin ones are read in full. What stands
//! between the brackets of a dialect's own is that dialect's business, and only has to be balanced.

mod attributes;
mod slots;
mod types;

pub(crate) use attributes::Attribute;
pub(crate) use types::FLOATS;

/// How deep types and attributes may nest.
const MAX_NESTING: usize = 200;

/// The error says what is wrong with the text.
type Read<T> = Result<T, String>;

pub(crate) fn check_type(text: &str) -> Read<()> {
    Reader::whole(text, "type", Reader::ty).map(drop)
}

pub(crate) fn attribute(text: &str) -> Read<Attribute<'_>> {
    Reader::whole(text, "attribute", Reader::attribute)
}

struct Reader<'t> {
    rest: &'t str,
    depth: usize,
}

impl<'t> Reader<'t> {
    fn whole<T>(text: &'t str, what: &str, read: fn(&mut Self) -> Read<T>) -> Read<T> {
        let mut reader = Self { rest: text, depth: 0 };
        read(&mut reader)
            .and_then(|found| if reader.peek().is_none() { Ok(found) } else { reader.expected("the end") })
            .map_err(|problem| format!("MLIR cannot read the {what} `{}`: {problem}", text.escape_debug()))
    }

    /// The next character that is no space and in no comment.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once('\n').map_or("", |(_, after)| after.trim_ascii_start());
        }
        self.rest.chars().next()
    }

    fn advance(&mut self, length: usize) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        self.advance(self.rest.find(|next| !test(next)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Read<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    fn expected<T>(&mut self, what: &str) -> Read<T> {
        Err(match self.peek() {
            None => format!("expected {what} at the end"),
            Some(_) => format!("expected {what} at `{}`", self.rest.escape_debug()),
        })
    }

    /// A keyword or a name, which is empty if none follows.
    fn word(&mut self) -> &'t str {
        let starts_well = self.peek().is_some_and(|first| first.is_ascii_alphabetic() || first == '_');
        self.take_while(|next| starts_well && (next.is_ascii_alphanumeric() || "_$.".contains(next)))
    }

    /// What `read` finds, and the text that it takes.
    fn with_text<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<(T, &'t str)> {
        self.peek();
        let start = self.rest;
        let found = read(self)?;
        Ok((found, start[..start.len() - self.rest.len()].trim_end()))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == MAX_NESTING {
            return Err(format!("it nests more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

    /// Items with commas between them, and the closing bracket.
    fn items<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !(items.is_empty() || self.eat(",")) {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The text between the quotes, with its escapes.
    fn string(&mut self) -> Read<&'t str> {
        self.expect("\"")?;
        let start = self.rest;
        loop {
            self.take_while(|next| !"\"\\\n".contains(next));
            match self.rest.as_bytes() {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'n' | b't', ..] => self.advance(2),
                [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                    self.advance(3)
                }
                [b'\\', ..] => return Err("a string has an unknown escape".to_owned()),
                _ => return Err("a string lacks its closing quote".to_owned()),
            };
        }
        let text = &start[..start.len() - self.rest.len()];
        self.advance(1);
        Ok(text)
    }

    /// A pair of brackets with all that is between them.
    fn bracketed(&mut self, open: char) -> Read<&'t str> {
        if self.peek() != Some(open) {
            return self.expected(&format!("`{open}`"));
        }
        let (start, mut closers) = (self.rest, Vec::new());
        loop {
            match self.rest.as_bytes() {
                [b'"', ..] => drop(self.string()?),
                [b'-', b'>', ..] => drop(self.advance(2)),
                [bracket @ (b'<' | b'(' | b'[' | b'{'), ..] => {
                    closers.push(match bracket {
                        b'<' => ">",
                        b'(' => ")",
                        b'[' => "]",
                        _ => "}",
                    });
                    self.advance(1);
                }
                [] | [b'>' | b')' | b']' | b'}', ..] => self.expect(closers.pop().unwrap_or_default())?,
                _ => drop(self.advance(self.rest.ceil_char_boundary(1))),
            }
            if closers.is_empty() {
                return Ok(&start[..start.len() - self.rest.len()]);
            }
        }
    }

    /// What follows `!` or `#`: the dialect, and the text that it is given to parse.
    fn of_dialect(&mut self) -> Read<(&'t str, &'t str)> {
        let start = self.rest;
        let name = self.take_while(|next| next.is_ascii_alphanumeric() || "_$.-".contains(next));
        let body = if self.rest.starts_with('<') { self.bracketed('<')? } else { "" };
        match name.split_once('.') {
            _ if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') => {
                Err("expected the name of a dialect".to_owned())
            }
            Some((dialect, _)) => Ok((dialect, &start[dialect.len() + 1..name.len() + body.len()])),
            None if body.is_empty() => Err(format!("`{name}` is an alias, and rules can use none")),
            None => Ok((name, body[1..body.len() - 1].trim())),
        }
    }
}
