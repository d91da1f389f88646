//! The macros of Downhaul. Use them through the `downhaul` crate, which their output refers to.

mod inline;
mod warnings;

use downhaul_dsl::{Compiled, Module, compile};
use downhaul_prover as prover;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use std::{
    cell::LazyCell,
    env, fs,
    path::{Path, PathBuf},
};
use warnings::LintLevel;

/// Compiles the rules between the braces to one module for each `pass` and `dialect`.
///
/// Includes are looked for beside the Rust file first.
#[proc_macro]
pub fn rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let text = inline::Text::of(input);
    let compiled = compile(&proc_macro::Span::call_site().file(), &text.text, None, &calling_folder());
    expansion(&compiled, false, Span::call_site(), |span| {
        (span.file == 0).then(|| text.span_at(span.start).into())
    })
}

/// Compiles a rule file to one module for each `pass` and `dialect` in it and in the files that it includes.
///
/// The path is relative to the Rust file, or else to the crate's `Cargo.toml`. Editing any of the files
/// rebuilds the crate. With `tables` after the path, the statics `PASSES` and `DIALECTS` list the modules' descriptions.
#[proc_macro]
pub fn include_rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let Inclusion { literal, tables } = syn::parse_macro_input!(input);
    included(&literal, |compiled| expansion(compiled, tables, literal.span(), |_| None))
}

/// As `include_rules!` with `tables`, and with the table of helpers for the interpreter.
#[doc(hidden)]
#[proc_macro]
pub fn include_library(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let literal: syn::LitStr = syn::parse_macro_input!(input);
    included(&literal, |compiled| {
        let mut code = expansion(compiled, true, literal.span(), |_| None);
        code.extend(proc_macro::TokenStream::from(compiled.helper_table(&hlo())));
        code
    })
}

fn included(
    literal: &syn::LitStr,
    expand: impl FnOnce(&Compiled) -> proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let name = literal.value();
    let candidates = [calling_folder().join(&name), manifest_folder().join(&name)];
    let path = candidates.iter().find(|path| path.is_file()).unwrap_or(&candidates[0]);
    match fs::read_to_string(path) {
        Ok(text) => expand(&compile(&name, &text, Some(path), path.parent().unwrap_or(path))),
        Err(error) => syn::Error::new(literal.span(), format!("cannot read `{name}`: {error}"))
            .into_compile_error()
            .into(),
    }
}

/// The modules and tables of the built-in `hlo.haul`, for the library. To any other rule file, it gives no code.
#[doc(hidden)]
#[proc_macro]
pub fn hlo_dialects(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expansion(&hlo(), true, Span::call_site(), |_| None)
}

fn hlo() -> Compiled {
    compile("hlo.haul", downhaul_dsl::HLO_DIALECTS, None, &manifest_folder())
}

struct Inclusion {
    literal: syn::LitStr,
    tables: bool,
}

impl syn::parse::Parse for Inclusion {
    fn parse(input: syn::parse::ParseStream) -> syn::Result<Self> {
        syn::custom_keyword!(tables);
        let (literal, has_more) = (input.parse()?, input.parse::<Option<syn::Token![,]>>()?.is_some());
        Ok(Self { literal, tables: has_more && input.parse::<Option<tables>>()?.is_some() })
    }
}

fn manifest_folder() -> PathBuf {
    env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into()
}

fn calling_folder() -> PathBuf {
    let file = proc_macro::Span::call_site().local_file();
    file.as_deref().and_then(Path::parent).map_or_else(manifest_folder, Path::to_owned)
}

/// `token_at` gives the token at a place, if that is in the macro's own text. Messages about other places go to `call`.
fn expansion(
    compiled: &Compiled,
    tables: bool,
    call: Span,
    token_at: impl Fn(downhaul_dsl::Span) -> Option<Span>,
) -> proc_macro::TokenStream {
    let (sources, mut code) = (&compiled.sources, TokenStream::new());
    let saved = prover::saved_verdicts(compiled);
    let proofs = if compiled.is_valid() { prover::messages(compiled) } else { Vec::new() };
    let level = LazyCell::new(LintLevel::of_warnings);
    for message in compiled.messages.iter().chain(&proofs) {
        if message.is_warning && *level != LintLevel::Deny {
            if *level == LintLevel::Warn {
                warnings::emit(message, sources);
            }
            continue;
        }
        let (span, text) = match token_at(message.span) {
            Some(token) => {
                let notes = message.notes.iter().map(|(span, note)| match sources.position(*span) {
                    (line, _) if span.file == 0 => format!("\nline {line}: {note}"),
                    (line, _) => format!("\n{}:{line}: {note}", sources.files[span.file].name),
                });
                (token, notes.fold(message.message.clone(), |text, note| text + &note))
            }
            // rustc cannot point into another kind of file, so the message carries the place and the line.
            None => (
                call,
                message.render(sources).replacen(
                    if message.is_warning { " warning:" } else { " error:" },
                    "",
                    1,
                ),
            ),
        };
        let cause = if message.is_warning {
            "\nnote: this is a warning, and the crate denies `warnings`"
        } else {
            ""
        };
        code.extend(syn::Error::new(span, text.trim_end().to_owned() + cause).into_compile_error());
    }
    if let Some(modules) = compiled.modules_to_compile() {
        let declared = |name: &str| {
            compiled.helpers().iter().find(|(known, _)| known == name).and_then(|&(_, span)| token_at(span))
        };
        code.extend(modules.iter().map(|module| at_declarations(module.tokens(), &declared)));
        code.extend(tables.then(|| Module::tables(&modules)));
    }
    // Naming a file in `include_bytes!`, or a variable in `option_env!`, is what makes cargo watch it.
    let paths =
        sources.files.iter().filter_map(|file| file.path.as_ref()).chain(&sources.tablegen).chain(&saved);
    let variables = downhaul_dsl::VARIABLES.into_iter().chain(prover::VARIABLES);
    let paths = paths.filter_map(|path| path.canonicalize().ok()?.into_os_string().into_string().ok());
    quote! {
        #(const _: &[u8] = ::core::include_bytes!(#paths);)*
        #(const _: ::core::option::Option<&str> = ::core::option_env!(#variables);)*
        #code
    }
    .into()
}

/// Moves each call of a Rust helper to the helper's declaration, so that rustc's complaints about it show that.
fn at_declarations(code: TokenStream, declared: &impl Fn(&str) -> Option<Span>) -> TokenStream {
    let mut tokens: Vec<_> = code.into_iter().collect();
    for index in 0..tokens.len() {
        match &tokens[index..] {
            [TokenTree::Ident(path), _, _, TokenTree::Ident(name), TokenTree::Group(_), _, ..]
                if path == "super" =>
            {
                if let Some(place) = declared(&name.to_string()) {
                    tokens[index..index + 6]
                        .iter_mut()
                        .for_each(|token| token.set_span(Span::call_site().located_at(place)));
                }
            }
            [TokenTree::Group(group), ..] => {
                let mut inner =
                    proc_macro2::Group::new(group.delimiter(), at_declarations(group.stream(), declared));
                inner.set_span(group.span());
                tokens[index] = inner.into();
            }
            _ => {}
        }
    }
    tokens.into_iter().collect()
}
