//! Names the variables of one Rust function. The code holds placeholders until it is complete, because a name can be
//! used again once nothing needs its earlier meaning.

use super::names::{Names, mark_unused, snake};
use crate::rust_names::PLACEHOLDER;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::collections::{HashMap, HashSet};

/// What is to stand in a placeholder's place.
#[derive(Clone)]
pub(super) enum Wish {
    /// A variable that the author has named.
    Authored(String),
    /// Any other variable, with the names that would suit it, the best first.
    Temporary(Vec<String>),
    /// A variable that is assigned to again, and that nothing reads.
    Unread(String),
    /// A function, which an author's variable may hide.
    Function(String),
    /// No variable after all.
    Fixed(TokenStream),
}

#[derive(Clone, Default)]
pub(super) struct Locals {
    pub wishes: Vec<Wish>,
    /// Names that the function uses besides.
    pub reserved: Names,
}

pub(super) fn placeholder(index: usize) -> TokenStream {
    let name = format_ident!("{PLACEHOLDER}{index}");
    quote!(#name)
}

pub(super) fn placeholder_index(name: &Ident) -> Option<usize> {
    name.to_string().strip_prefix(PLACEHOLDER)?.parse().ok()
}

/// Where a variable is mentioned and can be seen, counted in tokens.
#[derive(Clone, Default)]
struct Extent {
    mentions: Vec<usize>,
    start: usize,
    end: usize,
}

#[derive(Default)]
struct Scanner {
    position: usize,
    extents: HashMap<usize, Extent>,
}

/// The variables that one block has defined so far.
#[derive(Default)]
struct Block {
    in_pattern: bool,
    /// Those of the current `let`, which can be seen after it.
    pending: Vec<usize>,
    /// Those of the closures and loops in the current statement.
    parameters: Vec<usize>,
    visible: Vec<usize>,
}

impl Scanner {
    fn block(&mut self, code: TokenStream) {
        let mut block = Block::default();
        self.tokens(code, &mut block, true);
        self.end_statement(&mut block);
        self.mark(&block.visible, |extent| &mut extent.end);
    }

    fn tokens(&mut self, code: TokenStream, block: &mut Block, is_outermost: bool) {
        for token in code {
            self.position += 1;
            match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.block(group.stream())
                }
                TokenTree::Group(group) => self.tokens(group.stream(), block, false),
                TokenTree::Punct(mark) if mark.as_char() == ';' && is_outermost => self.end_statement(block),
                TokenTree::Punct(mark) if mark.as_char() == '=' => block.in_pattern = false,
                TokenTree::Ident(word) if word == "let" => block.in_pattern = true,
                TokenTree::Ident(name) => {
                    placeholder_index(&name).into_iter().for_each(|local| self.mention(local, block))
                }
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }

    fn mention(&mut self, local: usize, block: &mut Block) {
        let extent = self.extents.entry(local).or_default();
        if extent.mentions.is_empty() {
            extent.start = self.position;
            if block.in_pattern { block.pending.push(local) } else { block.parameters.push(local) }
        }
        extent.mentions.push(self.position);
    }

    fn end_statement(&mut self, block: &mut Block) {
        self.mark(&std::mem::take(&mut block.parameters), |extent| &mut extent.end);
        self.mark(&block.pending, |extent| &mut extent.start);
        block.visible.append(&mut block.pending);
    }

    fn mark(&mut self, locals: &[usize], bound: impl Fn(&mut Extent) -> &mut usize) {
        locals.iter().for_each(|&local| *bound(self.extents.entry(local).or_default()) = self.position);
    }
}

impl Extent {
    /// Whether a variable of the same name with this extent would hide it from one of its uses.
    fn is_needed_in(&self, later: &Extent) -> bool {
        let next = self.mentions.partition_point(|&mention| mention <= later.start);
        self.mentions.get(next).is_some_and(|&mention| mention <= later.end)
    }
}

impl Locals {
    /// The code with its locals numbered in the order of `first` and then of their mentions, and each one's new number.
    pub(super) fn renumber(
        &mut self,
        code: &TokenStream,
        first: impl Iterator<Item = usize>,
    ) -> (TokenStream, HashMap<usize, usize>) {
        let mut scanner = Scanner::default();
        scanner.block(code.clone());
        let mut mentioned =
            Vec::from_iter(scanner.extents.iter().map(|(&local, extent)| (extent.mentions[0], local)));
        mentioned.sort_unstable();
        let (mut numbers, mut wishes) = (HashMap::new(), Vec::new());
        for local in first.chain(mentioned.into_iter().map(|(_, local)| local)) {
            numbers.entry(local).or_insert_with(|| {
                wishes.push(self.wishes[local].clone());
                wishes.len() - 1
            });
        }
        self.wishes = wishes;
        (
            replace(code.clone(), &numbers.iter().map(|(&old, &new)| (old, placeholder(new))).collect()),
            numbers,
        )
    }

    /// The function, with names for its placeholders.
    pub(super) fn name(mut self, function: TokenStream) -> TokenStream {
        let mut scanner = Scanner::default();
        scanner.block(function.clone());
        let mut extents = Vec::from_iter(scanner.extents);
        extents.sort_by_key(|(local, extent)| (extent.start, extent.mentions[0], *local));

        let (mut authored, mut functions) = (HashSet::new(), HashSet::new());
        for (local, _) in &extents {
            match &self.wishes[*local] {
                Wish::Authored(name) => drop(authored.insert(snake(name))),
                Wish::Function(name) => drop(functions.insert(name.clone())),
                Wish::Temporary(_) | Wish::Unread(_) | Wish::Fixed(_) => {}
            }
        }
        let fixed = self.reserved.clone();
        authored.iter().chain(&functions).for_each(|name| self.reserved.reserve(name));

        let (mut holders, mut names) = (HashMap::<String, Vec<&Extent>>::new(), HashMap::new());
        for (local, extent) in &extents {
            let wishes: Vec<_> = match &self.wishes[*local] {
                Wish::Authored(name) | Wish::Unread(name) => vec![snake(name)],
                Wish::Temporary(wishes) => {
                    let other = format!("other_{}", snake(&wishes[0]).trim_start_matches("other_"));
                    wishes.iter().chain([&other]).map(|wish| snake(wish)).collect()
                }
                Wish::Function(name) => {
                    let may_be_hidden = authored.contains(name) || fixed.is_taken(name);
                    let (path, name) = (may_be_hidden.then(|| quote!(self::)), format_ident!("{name}"));
                    names.insert(*local, quote!(#path #name));
                    continue;
                }
                Wish::Fixed(code) => {
                    names.insert(*local, code.clone());
                    continue;
                }
            };
            let is_authored = matches!(self.wishes[*local], Wish::Authored(_));
            let is_free = |name: &&String| {
                let others = holders.entry((*name).clone()).or_default();
                others.retain(|other| other.mentions.last() > Some(&extent.start));
                !fixed.is_taken(name)
                    && (is_authored || !authored.contains(*name) && !functions.contains(*name))
                    && !others.iter().any(|other| other.is_needed_in(extent))
            };
            let is_unread = extent.mentions.len() == 1 || matches!(self.wishes[*local], Wish::Unread(_));
            let name = match wishes.iter().find(is_free) {
                _ if is_unread => self.reserved.fresh([format!("_{}", wishes[0])]),
                Some(free) => free.clone(),
                None => self.reserved.numbered(&wishes[0]),
            };
            self.reserved.reserve(&name);
            holders.entry(name.clone()).or_default().push(extent);
            let name = format_ident!("{name}");
            names.insert(*local, quote!(#name));
        }
        mark_unused(replace(function, &names), ["rw".to_owned()])
    }
}

/// Puts in the names, and opens the invisible brackets around what was inlined.
fn replace(code: TokenStream, names: &HashMap<usize, TokenStream>) -> TokenStream {
    let each = |token| match token {
        TokenTree::Ident(name) => {
            placeholder_index(&name).map_or_else(|| quote!(#name), |local| names[&local].clone())
        }
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => replace(group.stream(), names),
        TokenTree::Group(group) => {
            TokenTree::from(Group::new(group.delimiter(), replace(group.stream(), names))).into()
        }
        other => TokenStream::from(other),
    };
    code.into_iter().flat_map(each).collect()
}
