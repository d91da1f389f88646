//! The Rust that one rule becomes.

use super::Cursor;
use crate::codegen;
use heck::ToSnakeCase;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;

impl Cursor<'_> {
    /// The code of the rule under the cursor, for each row of a `foreach`, and the functions that it calls.
    pub fn generated_rust(&self) -> Option<String> {
        self.rules().next()?;
        let mut text = String::new();
        for module in
            codegen::generate(&self.analysis.program, &self.analysis.sources, codegen::Reader::Reviewer)
        {
            let rules = self.rules().filter(|(pass, _)| pass.name == module.name);
            let names = rules
                .flat_map(|(_, rule)| [rule.name.clone(), format!("{}_type", rule.name.to_snake_case())]);
            let names: HashSet<_> = names.collect();
            if names.is_empty() {
                continue;
            }
            let items = syn::parse2::<syn::ItemMod>(module.tokens()).ok()?.content?.1;
            for item in needed(items, names) {
                text += if text.is_empty() || matches!(item, syn::Item::Impl(_)) { "" } else { "\n" };
                text += &prettyplease::unparse(&syn::File {
                    shebang: None,
                    attrs: Vec::new(),
                    items: vec![item],
                });
            }
        }
        Some(text)
    }
}

/// The items with these names, and the functions that those mention.
fn needed(mut items: Vec<syn::Item>, mut names: HashSet<String>) -> Vec<syn::Item> {
    let name = |item: &syn::Item| match item {
        syn::Item::Struct(item) => item.ident.to_string(),
        syn::Item::Impl(item) => item.self_ty.to_token_stream().to_string(),
        syn::Item::Fn(item) => item.sig.ident.to_string(),
        _ => String::new(),
    };
    let mut found = Vec::new();
    while let Some(at) = items.iter().position(|item| names.contains(&name(item))) {
        let item = items.remove(at);
        add_called(item.to_token_stream(), &mut names);
        found.push(item);
    }
    found
}

fn add_called(tokens: TokenStream, names: &mut HashSet<String>) {
    let mut last = None;
    for token in tokens {
        last = match token {
            TokenTree::Ident(name) => {
                Some(name.to_string()).filter(|name| !name.starts_with(char::is_uppercase))
            }
            TokenTree::Group(group) => {
                names.extend(last);
                add_called(group.stream(), names);
                None
            }
            _ => None,
        };
    }
}
