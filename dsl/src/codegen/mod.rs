//! The typed form to Rust.

mod claims;
mod dialect;
mod docs;
mod expr;
mod names;
mod options;
mod outline;
mod overflow;
mod pass;
mod prepare;
mod shared;
mod steps;

use crate::{Sources, typed::Program};
use docs::{doc, summary};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The Rust module of one pass or dialect.
pub struct Module {
    /// Its name.
    pub name: String,
    is_dialect: bool,
    doc: TokenStream,
    items: Vec<TokenStream>,
}

impl Module {
    /// `pub mod name { … }`
    pub fn tokens(&self) -> TokenStream {
        let (Self { doc, items, .. }, name) = (self, format_ident!("{}", self.name));
        // A coefficient may well lie near a constant that has a name.
        quote!(#doc #[allow(clippy::approx_constant)] pub mod #name { #(#items)* })
    }

    /// The statics that list these modules' passes and dialects, by name.
    pub fn tables(modules: &[Self]) -> TokenStream {
        let [passes, dialects] = [false, true].map(|is_dialect| {
            let mut names: Vec<_> = modules
                .iter()
                .filter(|module| module.is_dialect == is_dialect)
                .map(|module| format_ident!("{}", module.name))
                .collect();
            names.sort();
            names
        });
        quote! {
            #[doc = " Every pass of the rules."]
            pub static PASSES: &[&::downhaul::Pass] = &[#(&#passes::PASS),*];
            #[doc = " Every dialect of the rules."]
            pub static DIALECTS: &[&::downhaul::dialect::Dialect] = &[#(&#dialects::DIALECT),*];
        }
    }

    /// The same code, formatted for review.
    pub fn text(&self) -> String {
        let (doc, name) = (&self.doc, format_ident!("{}", self.name));
        let format = |items: TokenStream| {
            prettyplease::unparse(&syn::parse2(items).expect("generated code is valid Rust"))
        };
        let header = format(quote!(#doc pub mod #name {}));
        // Each item is formatted alone, because the formatter puts no blank lines between them.
        let indent = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") };
        let items: Vec<String> =
            self.items.iter().map(|item| format(item.clone()).lines().map(indent).collect()).collect();
        format!("{}\n{}}}\n", header.trim_end().trim_end_matches('}'), items.join("\n"))
    }
}

pub(crate) fn generate(program: &Program, sources: &Sources) -> Vec<Module> {
    let dialects = program.dialects.iter().map(dialect::generate);
    let passes = program.passes.iter().map(|pass| {
        let mut module = pass::generate(pass, sources);
        module.items.push(options::description(pass, &claims::claims(program, pass)));
        module
    });
    dialects.chain(passes).collect()
}
