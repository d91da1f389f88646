//! The macros of Downhaul. Use them through the `downhaul` crate, which their output refers to.

mod inline;

use downhaul_dsl::{Compiled, Error, Module, Sources, compile};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// Compiles the rules between the braces to one module for each `pass` and `dialect`.
///
/// Includes are looked for beside the Rust file first.
#[proc_macro]
pub fn rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let text = inline::Text::of(input);
    let compiled = compile(&proc_macro::Span::call_site().file(), &text.text, None, &calling_folder());
    expansion(compiled, false, |error, sources| match error.span.file {
        0 => syn::Error::new(text.span_at(error.span.start).into(), &error.message),
        _ => in_file(error, sources, Span::call_site()),
    })
}

/// Compiles a rule file to one module for each `pass` and `dialect` in it and in the files that it includes.
///
/// The path is relative to the Rust file, or else to the crate's `Cargo.toml`. Editing any of the files
/// rebuilds the crate. With `tables` after the path, the statics `PASSES` and `DIALECTS` list the modules' descriptions.
#[proc_macro]
pub fn include_rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let Inclusion { literal, tables } = syn::parse_macro_input!(input);
    let name = literal.value();
    let candidates = [calling_folder().join(&name), manifest_folder().join(&name)];
    let path = candidates.iter().find(|path| path.is_file()).unwrap_or(&candidates[0]);
    match fs::read_to_string(path) {
        Ok(text) => {
            let compiled = compile(&name, &text, Some(path), path.parent().unwrap_or(path));
            expansion(compiled, tables, |error, sources| in_file(error, sources, literal.span()))
        }
        Err(error) => syn::Error::new(literal.span(), format!("cannot read `{name}`: {error}"))
            .into_compile_error()
            .into(),
    }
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

/// rustc cannot point into another kind of file, so the message carries the place and the line.
fn in_file(error: &Error, sources: &Sources, span: Span) -> syn::Error {
    syn::Error::new(span, error.render(sources).replacen(" error:", "", 1).trim_end())
}

fn expansion(
    Compiled { sources, modules }: Compiled,
    tables: bool,
    report: impl Fn(&Error, &Sources) -> syn::Error,
) -> proc_macro::TokenStream {
    let code: TokenStream = match modules {
        Ok(modules) => {
            modules.iter().map(Module::tokens).chain(tables.then(|| Module::tables(&modules))).collect()
        }
        Err(errors) => errors.iter().map(|error| report(error, &sources).into_compile_error()).collect(),
    };
    // Naming a file in `include_bytes!` is what makes cargo watch it.
    let paths = sources.files.iter().filter_map(|file| file.path.as_ref()).chain(&sources.tablegen);
    let paths = paths.filter_map(|path| path.canonicalize().ok()?.into_os_string().into_string().ok());
    quote!(#(const _: &[u8] = include_bytes!(#paths);)* #code).into()
}
