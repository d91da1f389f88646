//! Rust names for the things in a rule.

use crate::rust_names::{VALUES, is_identifier};
use heck::ToSnakeCase;
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::format_ident;
use std::collections::{HashMap, HashSet};

/// Hands out names, each once.
#[derive(Clone, Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    next_suffix: HashMap<String, usize>,
}

impl Names {
    pub(super) fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// The first of the names that is free, or else the last with a number after it.
    pub(super) fn fresh(&mut self, wishes: impl IntoIterator<Item = String>) -> String {
        let mut base = String::new();
        for wish in wishes {
            if self.taken.insert(wish.clone()) {
                return wish;
            }
            base = wish;
        }
        self.numbered(&base)
    }

    pub(super) fn numbered(&mut self, base: &str) -> String {
        let suffix = self.next_suffix.entry(base.to_owned()).or_insert(1);
        loop {
            *suffix += 1;
            let name = format!("{}_{suffix}", base.trim_end_matches('_'));
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

pub(super) fn snake(wish: &str) -> String {
    let name = wish.to_snake_case();
    if is_identifier(&name) && !VALUES.contains(&name.as_str()) {
        name
    } else if name.starts_with(char::is_alphabetic) {
        name + "_"
    } else {
        format!("v{name}")
    }
}

/// Puts `_` before each of the variables that is defined and never mentioned again.
pub(super) fn mark_unused(code: TokenStream, variables: impl IntoIterator<Item = String>) -> TokenStream {
    fn each_variable(code: TokenStream, visit: &mut impl FnMut(Ident) -> Ident) -> TokenStream {
        // A name after a single `.` or after `::` is a method, a field or a helper.
        let mut punctuation = String::new();
        let map = |token| {
            let member =
                punctuation.ends_with("::") || punctuation.ends_with('.') && !punctuation.ends_with("..");
            match &token {
                TokenTree::Punct(punct) => punctuation.push(punct.as_char()),
                _ => punctuation.clear(),
            }
            match token {
                TokenTree::Ident(name) if !member => visit(name).into(),
                TokenTree::Group(group) => {
                    Group::new(group.delimiter(), each_variable(group.stream(), visit)).into()
                }
                other => other,
            }
        };
        code.into_iter().map(map).collect()
    }

    let mut mentions: HashMap<String, usize> = variables.into_iter().map(|name| (name, 0)).collect();
    let code = each_variable(code, &mut |name| {
        mentions.entry(name.to_string()).and_modify(|count| *count += 1);
        name
    });
    mentions.retain(|_, count| *count == 1);
    if mentions.is_empty() {
        return code;
    }
    each_variable(code, &mut |name| {
        if mentions.contains_key(&name.to_string()) { format_ident!("_{name}") } else { name }
    })
}
