//! Rust names for the things in a rule.

use crate::rust_names::is_identifier;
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

    /// `wish` in snake case, with a number after it if that is taken.
    pub(super) fn fresh(&mut self, wish: &str) -> Ident {
        let base = snake(wish);
        let suffix = self.next_suffix.entry(base.clone()).or_insert(1);
        loop {
            let name = if *suffix == 1 { base.clone() } else { format!("{base}_{suffix}") };
            *suffix += 1;
            if self.taken.insert(name.clone()) {
                return format_ident!("{name}");
            }
        }
    }
}

pub(super) fn snake(wish: &str) -> String {
    let name = wish.to_snake_case();
    if is_identifier(&name) {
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
