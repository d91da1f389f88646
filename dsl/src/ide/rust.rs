//! The Rust that one rule becomes.

use super::Cursor;
use crate::codegen::{self, Module, Reader};
use heck::ToSnakeCase;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::HashSet;

impl Cursor<'_> {
    /// The code of the rule under the cursor, for each row of a `foreach`, and the functions that it calls.
    pub fn generated_rust(&self) -> Option<String> {
        self.rules().next()?;
        let program = &self.analysis.program;
        let modules = codegen::generate(program, &self.analysis.sources, Reader::Reviewer);
        let (passes, others): (Vec<_>, Vec<_>) =
            modules.iter().partition(|module| program.passes.iter().any(|pass| pass.name == module.name));
        let (mut texts, mut called) = (Vec::new(), HashSet::new());
        for module in passes {
            let rules = self.rules().filter(|(pass, _)| pass.name == module.name);
            let mut names: HashSet<_> = rules
                .flat_map(|(_, rule)| [rule.name.clone(), format!("{}_type", rule.name.to_snake_case())])
                .collect();
            if !names.is_empty() {
                texts.extend(needed(&[module], &mut names));
                called.extend(names);
            }
        }
        let is_shared = |module: &&Module| program.dialects.iter().all(|dialect| dialect.name != module.name);
        texts.extend(needed(&Vec::from_iter(others.into_iter().filter(is_shared)), &mut called));
        Some(texts.join("\n"))
    }
}

/// The items that define these names or what those call. `names` gains all that they call.
fn needed(modules: &[&Module], names: &mut HashSet<String>) -> Vec<String> {
    let read = |text: String| {
        let mut found = Names::default();
        found.read(text.parse().unwrap_or_default(), Place::Module);
        (text, found)
    };
    let mut items: Vec<_> = modules.iter().flat_map(|module| module.item_texts()).map(read).collect();
    let mut texts = Vec::new();
    while let Some(at) = items.iter().position(|(_, item)| !item.defined.is_disjoint(names)) {
        let (text, item) = items.remove(at);
        names.extend(item.called);
        texts.push(text);
    }
    texts
}

/// The structs and functions that an item defines, and the functions that it calls.
#[derive(Default)]
struct Names {
    defined: HashSet<String>,
    called: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Module,
    /// The table of a `foreach`, which starts with the function that its rows share.
    Macro,
    Code,
}

impl Names {
    fn read(&mut self, tokens: TokenStream, place: Place) {
        let (mut tokens, mut before) = (tokens.into_iter().peekable(), String::new());
        while let Some(token) = tokens.next() {
            if let TokenTree::Group(group) = token {
                let is_macro = place == Place::Module && before == "!";
                self.read(group.stream(), if is_macro { Place::Macro } else { Place::Code });
                before = ")".to_owned();
                continue;
            }
            let word = token.to_string();
            let has_arguments = matches!(tokens.peek(), Some(TokenTree::Group(next)) if next.delimiter() == Delimiter::Parenthesis);
            match before.as_str() {
                "struct" | "fn" if place != Place::Code => self.defined.extend([word.clone()]),
                "" if place == Place::Macro => self.called.extend([word.clone()]),
                "." | "fn" => {}
                _ if has_arguments && !word.starts_with(char::is_uppercase) => {
                    self.called.extend([word.clone()])
                }
                _ => {}
            }
            before = word;
        }
    }
}
