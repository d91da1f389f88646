//! Fits statements to lines. A call is nested in the one statement that uses its result, as in the rule, while the line
//! stays short, and the long arguments of a long statement become variables.

use super::{
    layout::{INDENT, MARGIN},
    locals::{Wish, placeholder, placeholder_index},
    steps::tuple,
    writer::{USUAL_WIDTH, Writer},
};
use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use quote::quote;
use std::collections::HashMap;

/// The columns of `let builder = ` and `;`.
const NAME_ROOM: usize = 15;
/// More variables than this would take as many lines as they save.
const MOST_LETS: usize = 3;

pub(super) enum Statement {
    /// A value for these locals: one, a tuple, or none.
    Define(Vec<usize>, TokenStream),
    Other(TokenStream),
}

fn count_mentions(code: &TokenStream, counts: &mut HashMap<usize, usize>) {
    for token in code.clone() {
        match token {
            TokenTree::Group(group) => count_mentions(&group.stream(), counts),
            TokenTree::Ident(name) => {
                placeholder_index(&name).into_iter().for_each(|local| *counts.entry(local).or_default() += 1)
            }
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
    }
}

/// Whether it is names, calls and `?`, and so needs no brackets anywhere.
pub(super) fn is_chain(value: &TokenStream) -> bool {
    value.clone().into_iter().all(|token| match token {
        TokenTree::Punct(mark) => ".:?".contains(mark.as_char()),
        TokenTree::Group(group) => group.delimiter() != Delimiter::Brace,
        TokenTree::Ident(word) => word != "as",
        TokenTree::Literal(_) => true,
    })
}

fn is_closure(value: &TokenStream) -> bool {
    matches!(value.clone().into_iter().next(), Some(TokenTree::Punct(mark)) if mark.as_char() == '|')
}

/// Whether the function's last argument is the reason why a rule does not match.
fn takes_reason(function: &TokenTree) -> bool {
    matches!(function, TokenTree::Ident(name) if name == "ensure" || name == "produced_by")
}

/// Whether it borrows a list that may end with the statement.
fn is_iterator(value: &TokenStream) -> bool {
    value.clone().into_iter().any(|token| matches!(token, TokenTree::Ident(word) if word == "iter"))
}

/// Whether the value of an earlier statement has been put into it.
fn has_nested(code: &TokenStream) -> bool {
    code.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::None || has_nested(&group.stream()),
        TokenTree::Ident(_) | TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

/// The code with `value` in the local's place, if that is reached for certain and before anything inlined is evaluated.
/// `Err` if the search must not go on.
fn put_in(code: &TokenStream, local: usize, value: &TokenStream) -> Result<Option<TokenStream>, ()> {
    let mut tokens = Vec::from_iter(code.clone());
    for index in 0..tokens.len() {
        tokens[index] = match &tokens[index] {
            TokenTree::Ident(name) if placeholder_index(name) == Some(local) => {
                // A closure that is called where it stands would need brackets.
                if matches!(tokens.get(index + 1), Some(TokenTree::Group(_))) && is_closure(value) {
                    return Err(());
                }
                if matches!(&tokens[index + 1..], [_, TokenTree::Ident(method), _, ..] if method == "clone") {
                    tokens.drain(index + 1..index + 4);
                }
                Group::new(Delimiter::None, value.clone()).into()
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => return Err(()),
            TokenTree::Group(group) => match put_in(&group.stream(), local, value)? {
                Some(inner) => Group::new(group.delimiter(), inner).into(),
                None if group.delimiter() == Delimiter::None => return Err(()),
                None => continue,
            },
            TokenTree::Punct(mark)
                if mark.as_char() == '|' || mark.as_char() == '&' && mark.spacing() == Spacing::Joint =>
            {
                return Err(());
            }
            TokenTree::Ident(_) | TokenTree::Punct(_) | TokenTree::Literal(_) => continue,
        };
        return Ok(Some(tokens.into_iter().collect()));
    }
    Ok(None)
}

impl Writer<'_, '_> {
    /// About how many columns the code takes.
    fn width(&self, code: &TokenStream) -> usize {
        let mut width = 0;
        for token in code.clone() {
            width += match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                    self.width(&group.stream())
                }
                TokenTree::Group(group) => {
                    self.width(&group.stream())
                        + if group.delimiter() == Delimiter::Brace { MARGIN } else { 2 }
                }
                TokenTree::Ident(name) => {
                    placeholder_index(&name).map_or(name.to_string().len(), |local| self.local_width(local))
                }
                TokenTree::Punct(mark) => {
                    if ",:".contains(mark.as_char()) {
                        2
                    } else {
                        1
                    }
                }
                TokenTree::Literal(literal) => literal.to_string().len(),
            };
        }
        width
    }

    /// Whether it fits on a line after `let name = `.
    pub(super) fn fits(&self, value: &TokenStream) -> bool {
        self.depth * INDENT + NAME_ROOM + self.width(value) <= MARGIN
    }

    /// The statements, and then `last`.
    pub(super) fn join(&mut self, mut statements: Vec<Statement>, last: TokenStream) -> TokenStream {
        statements.push(Statement::Other(last));
        let mut counts = HashMap::new();
        for Statement::Define(_, code) | Statement::Other(code) in &statements {
            count_mentions(code, &mut counts);
        }
        let mut kept = Vec::<Statement>::new();
        for statement in statements.into_iter().rev() {
            if let (
                Statement::Define(locals, value),
                Some(Statement::Define(_, user) | Statement::Other(user)),
            ) = (&statement, kept.last_mut())
                && let [local] = locals[..]
                && self.is_temporary(local)
                && counts.get(&local) == Some(&1)
                && (is_chain(value) || is_closure(value))
                && let Ok(Some(nested)) = put_in(user, local, value)
                && self.fits(&nested)
            {
                *user = nested;
            } else {
                kept.push(statement);
            }
        }
        let mut code = TokenStream::new();
        for statement in kept.into_iter().rev() {
            let value = match &statement {
                Statement::Define(locals, value) => {
                    let names =
                        locals.iter().map(|&local| self.name_width(local) + ", ".len()).sum::<usize>();
                    self.shortened(
                        value,
                        if locals.is_empty() { 1 } else { names + "let =;".len() },
                        &mut code,
                    )
                }
                Statement::Other(value) => self.shortened(value, 0, &mut code),
            };
            code.extend(match statement {
                Statement::Define(locals, _) if locals.is_empty() => quote!(#value;),
                Statement::Define(locals, _) => {
                    let pattern = tuple(locals.into_iter().map(placeholder).collect());
                    quote!(let #pattern = #value;)
                }
                Statement::Other(_) => value,
            });
        }
        code
    }

    /// The chain of calls, with a `let` in `before` for each argument that would make the formatter break it up more.
    /// `taken` is the number of columns that the rest of the statement needs.
    fn shortened(&mut self, chain: &TokenStream, taken: usize, before: &mut TokenStream) -> TokenStream {
        let mut tokens = Vec::from_iter(chain.clone());
        let end = tokens.pop_if(|last| matches!(last, TokenTree::Punct(mark) if mark.as_char() == ';'));
        let starts_statement =
            matches!(tokens.first(), Some(TokenTree::Ident(word)) if word == "let" || word == "if");
        let room = MARGIN.saturating_sub(self.depth * INDENT + taken);
        let mut excess = self.width(chain).saturating_sub(room);
        if excess == 0 || starts_statement || !is_chain(&tokens.iter().cloned().collect()) {
            return chain.clone();
        }
        let mut calls: Vec<_> =
            (1..tokens.len()).filter_map(|at| Some((at, arguments(&tokens[at])?))).collect();
        // What is nested elsewhere would fall behind the arguments that are taken out.
        if (0..tokens.len())
            .any(|at| calls.iter().all(|call| call.0 != at) && has_nested(&tokens[at].clone().into()))
        {
            return chain.clone();
        }
        let mut widths = Vec::new();
        for (call, (position, arguments)) in calls.iter().enumerate() {
            let can_stand_alone = |(at, argument): &(usize, &TokenStream)| {
                let is_reason = *at == arguments.len() - 1 && takes_reason(&tokens[position - 1]);
                !is_iterator(argument) && ((*argument).clone().into_iter().count() > 1 || is_reason)
            };
            widths.extend(
                arguments
                    .iter()
                    .enumerate()
                    .filter(can_stand_alone)
                    .map(|(at, argument)| (self.width(argument), call, at)),
            );
        }
        widths.sort_by_key(|&(width, ..)| std::cmp::Reverse(width));
        let gain = |width: usize| width.saturating_sub(USUAL_WIDTH);
        let is_builder = matches!(&tokens[..], [TokenTree::Ident(rw), _, TokenTree::Ident(op), ..] if rw == "rw" && op == "op");
        let can_fit = !is_builder
            && widths.iter().take(MOST_LETS).map(|&(width, ..)| gain(width)).sum::<usize>() >= excess;
        let mut chosen = Vec::new();
        for (width, call, at) in widths {
            if can_fit && excess > 0 || width + 2 * NAME_ROOM > room {
                excess = excess.saturating_sub(gain(width));
                chosen.push((call, at));
            }
        }
        // What is nested may build, and must not fall behind an argument that comes after it.
        if let Some(&last) = chosen.iter().max() {
            for (call, (_, arguments)) in calls.iter().enumerate() {
                let nested =
                    (0..arguments.len()).filter(|&at| (call, at) < last && has_nested(&arguments[at]));
                chosen.extend(nested.map(|at| (call, at)));
            }
        }
        chosen.sort_unstable();
        chosen.dedup();
        for (call, at) in chosen {
            let (position, arguments) = &mut calls[call];
            let local = placeholder(self.add_local(Wish::Temporary(self.argument_names(
                &tokens[*position - 1],
                arguments,
                at,
            ))));
            let value =
                self.shortened(&std::mem::replace(&mut arguments[at], local.clone()), NAME_ROOM, before);
            before.extend(quote!(let #local = #value;));
            tokens[*position] = Group::new(Delimiter::Parenthesis, quote!(#(#arguments),*)).into();
        }
        let rest =
            if is_builder { self.split_builder(&tokens, room, before) } else { tokens.into_iter().collect() };
        quote!(#rest #end)
    }

    /// The last calls of an op's builder that fit in `room`, after a `let` in `before` for each line of the others.
    fn split_builder(&mut self, tokens: &[TokenTree], room: usize, before: &mut TokenStream) -> TokenStream {
        let mut calls = tokens[1..]
            .chunk_by(|_, next| !matches!(next, TokenTree::Punct(mark) if mark.as_char() == '.'))
            .peekable();
        let (receiver, first) = (&tokens[0], calls.next().unwrap_or_default());
        let mut line = quote!(#receiver #(#first)*);
        while let Some(call) = calls.next() {
            let longer = quote!(#line #(#call)*);
            if if calls.peek().is_some() { self.fits(&longer) } else { self.width(&longer) <= room } {
                line = longer;
                continue;
            }
            let local = placeholder(self.add_local(Wish::Temporary(vec!["builder".to_owned()])));
            before.extend(quote!(let #local = #line;));
            line = quote!(#local #(#call)*);
        }
        line
    }

    /// Names for one argument of a function: its role there, or else the function that computes it.
    fn argument_names(&self, function: &TokenTree, arguments: &[TokenStream], at: usize) -> Vec<String> {
        let name = |token: &TokenTree| match token {
            TokenTree::Ident(word) => match placeholder_index(word).map(|local| &self.locals.wishes[local]) {
                Some(Wish::Function(name) | Wish::Authored(name)) => Some(name.clone()),
                Some(Wish::Temporary(_) | Wish::Unread(_) | Wish::Fixed(_)) => None,
                None => Some(word.to_string()),
            },
            TokenTree::Group(_) | TokenTree::Punct(_) | TokenTree::Literal(_) => None,
        };
        let callee = match function {
            TokenTree::Ident(word) => placeholder_index(word).and_then(|local| self.callees.get(&local)),
            TokenTree::Group(_) | TokenTree::Punct(_) | TokenTree::Literal(_) => None,
        };
        // The rewriter comes first.
        if let Some(callee) = callee
            && let Some(role) = callee.parameter_name(at.wrapping_sub(1))
        {
            let role = role.trim_start_matches('$');
            return vec![role.to_owned(), format!("{}_{role}", callee.name)];
        }
        let role = match (name(function).unwrap_or_default().as_str(), arguments.len() - at) {
            (_, 1) if takes_reason(function) => "reason".to_owned(),
            ("ensure", _) => "holds".to_owned(),
            ("fits", _) => "number".to_owned(),
            ("at", 1) => "index".to_owned(),
            ("at", _) => "list".to_owned(),
            ("Ok" | "push", _) => "result".to_owned(),
            ("build" | "result" | "constant", 1) => "result_type".to_owned(),
            ("build" | "build_like" | "build_index" | "operands" | "segment", _) => "operands".to_owned(),
            ("region" | "result_list", _) => "types".to_owned(),
            ("attr", _) => syn::parse2::<syn::LitStr>(arguments[0].clone())
                .map_or("attribute".to_owned(), |name| name.value()),
            _ => arguments[at]
                .clone()
                .into_iter()
                .filter_map(|token| name(&token))
                .last()
                .unwrap_or("argument".to_owned()),
        };
        vec![role, "argument".to_owned()]
    }
}

/// The arguments in the brackets of a call. A closure's parameters have commas too, so a call with one has none.
fn arguments(brackets: &TokenTree) -> Option<Vec<TokenStream>> {
    let TokenTree::Group(group) = brackets else { return None };
    let tokens = Vec::from_iter(group.stream());
    let is = |token: &TokenTree, wanted| matches!(token, TokenTree::Punct(mark) if mark.as_char() == wanted);
    let arguments: Vec<TokenStream> =
        tokens.split(|token| is(token, ',')).map(|argument| argument.iter().cloned().collect()).collect();
    (group.delimiter() == Delimiter::Parenthesis && !arguments.iter().any(is_closure)).then_some(arguments)
}
