//! The names that a file binds, from its outline.

use super::outline::{Item, Outline};
use crate::lexer::Class;
use std::ops::Range;

/// A name, as the index of the word that defines it, and the bytes in which it can be used.
pub(super) struct Binding {
    pub word: usize,
    pub reach: Range<usize>,
    /// The item that it names, unless it is a variable.
    pub item: Option<usize>,
}

impl Outline<'_> {
    fn names(&self, list: Range<usize>) -> impl Iterator<Item = usize> {
        self.parts(list).filter(|&at| self.words[at].class == Class::Word)
    }

    fn variables(&self, list: Range<usize>, reach: Range<usize>) -> impl Iterator<Item = Binding> {
        self.names(list).map(move |word| Binding { word, reach: reach.clone(), item: None })
    }

    /// What the file's items define, and the variables of the item at this place, if one is given.
    pub(super) fn bindings(&self, offset: Option<usize>) -> Vec<Binding> {
        let mut found = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            let (name, limit) = (item.words.start + 1, item.words.end);
            let mut parents = std::iter::successors(item.parent, |&parent| self.items[parent].parent);
            let scope = match item.keyword {
                "fn" | "let" | "helper" => item.parent,
                "option" => parents.find(|&parent| self.items[parent].keyword == "pass"),
                "pass" | "dialect" => None,
                "foreach" => {
                    let list = if self.text(name) == "(" {
                        self.inside(name, limit)
                    } else {
                        name..limit.min(name + 1)
                    };
                    found.extend(self.variables(list, item.bytes.clone()));
                    continue;
                }
                _ => continue,
            };
            // Other files stand at the last byte that there could be.
            let end = if item.is_private { self.start_of(self.words.len()) } else { usize::MAX };
            let reach = scope.map_or(0..end, |scope| self.items[scope].bytes.clone());
            found.extend(self.names(name..limit.min(name + 1)).map(|word| Binding {
                word,
                reach: reach.clone(),
                item: Some(index),
            }));
        }
        if let Some(item) = offset.and_then(|offset| self.around(offset).next()) {
            self.add_variables(item, &mut found);
        }
        found
    }

    fn add_variables(&self, item: &Item, found: &mut Vec<Binding>) {
        let (limit, mut closing_bar) = (item.words.end, None);
        let byte = |word: usize| if word < limit { self.start_of(word) } else { item.bytes.end };
        let mut in_source =
            matches!(item.keyword, "def" | "type" | "meaning" | "op" | "illegal" | "legal" | "unsupported");
        for at in item.words.start + 1..limit {
            let text = self.text(at);
            let (names, reach) = match text {
                "(" if item.keyword == "fn" && at == item.words.start + 2 => {
                    (self.inside(at, limit), self.find(at, limit, &["="])..limit)
                }
                "for" => {
                    // The item and the filter see the names, and the lists between them do not.
                    let (names, end) = (at + 1..self.find(at, limit, &["in"]), self.find(at, limit, &[]));
                    let filter = self.find(at, end, &["if"]);
                    if filter < end {
                        found.extend(self.variables(names.clone(), byte(filter)..byte(end)));
                    }
                    (names, self.opener(item, at).unwrap_or(at)..at)
                }
                "let"
                    if (at + 2..self.find(at, limit, &["="]))
                        .any(|word| self.instance_name(word).is_some()) =>
                {
                    let reach = byte(at)..byte(self.find(at, limit, &[]));
                    for word in at + 1..self.find(at, limit, &["="]) {
                        if self.binds_in_source(word, item, found) {
                            found.push(Binding { word, reach: reach.clone(), item: None });
                        }
                    }
                    continue;
                }
                "let" => {
                    let names = if self.text(at + 1) == "[" {
                        self.inside(at + 1, limit)
                    } else {
                        at + 1..limit.min(at + 2)
                    };
                    let end = if self.opener(item, at).is_some() { &[";"][..] } else { &["&&", "=>"] };
                    (names, self.find(at, limit, end)..self.find(at, limit, &[]))
                }
                "|" if closing_bar != Some(at) && self.is_closure_bar(at) => {
                    let end = *closing_bar.insert(self.find(at + 1, limit, &["|"]));
                    (at + 1..end, end..self.find(end, limit, &[",", ";"]))
                }
                "if" | "=>" if at > item.words.start + 1 => {
                    in_source = false;
                    continue;
                }
                _ if in_source && self.binds_in_source(at, item, found) => (at..at + 1, at..limit),
                _ => continue,
            };
            found.extend(self.variables(names, byte(reach.start)..byte(reach.end)));
        }
    }

    /// Whether this is the first use of a `$variable`, or of a capitalised name in a type's place.
    fn binds_in_source(&self, at: usize, item: &Item, found: &[Binding]) -> bool {
        let text = self.text(at);
        let is_type =
            text.starts_with(char::is_uppercase) && !text.contains('.') && at > item.words.start + 1;
        (text.starts_with('$') || is_type && matches!(self.text(at - 1), ":" | "->" | "[" | "," | "<" | "="))
            && self.resolve(found, text, self.start_of(at)).is_none()
    }

    /// The innermost binding of the name at this place.
    pub(super) fn resolve<'b>(
        &self,
        bindings: &'b [Binding],
        name: &str,
        offset: usize,
    ) -> Option<&'b Binding> {
        let named = || bindings.iter().filter(|binding| self.text(binding.word) == name);
        let in_scope = named().filter(|binding| binding.reaches(offset));
        named()
            .find(|binding| self.start_of(binding.word) == offset)
            .or_else(|| in_scope.max_by_key(|binding| binding.reach.start))
    }
}

impl Binding {
    pub(super) fn reaches(&self, offset: usize) -> bool {
        (self.reach.start..=self.reach.end).contains(&offset)
    }
}
