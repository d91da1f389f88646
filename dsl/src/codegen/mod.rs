//! The typed form to Rust.

mod claims;
mod dialect;
mod docs;
mod expr;
mod functions;
mod helper_table;
mod layout;
mod lines;
mod locals;
mod loops;
mod names;
mod options;
mod overflow;
mod pass;
mod prepare;
mod steps;
mod tables;
mod unit;
mod writer;

use crate::{Sources, typed::Program};
use docs::doc;
use functions::Functions;
pub(crate) use helper_table::helper_table;
use layout::Item;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// One Rust module: of a pass, of a dialect, or of what those share.
pub struct Module {
    /// Its name.
    pub name: String,
    role: Role,
    doc: TokenStream,
    items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Pass,
    Dialect,
    Shared,
}

/// Who gets the code. The two differ in nothing that runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    /// It has no line numbers, which would change with each edit above a rule.
    Reviewer,
    /// Its shared modules have names that no other call of a macro in the same Rust module gives them.
    Compiler,
}

impl Module {
    fn head(&self) -> TokenStream {
        let (name, visibility) =
            (format_ident!("{}", self.name), (self.role != Role::Shared).then(|| quote!(pub)));
        quote!(#visibility mod #name)
    }

    /// `pub mod name { … }`
    pub fn tokens(&self) -> TokenStream {
        let (doc, head, items) = (&self.doc, self.head(), self.items.iter().map(Item::tokens));
        // The code follows the rules, and no one can act on advice about its style.
        quote!(#doc #[allow(clippy::all)] #head { #(#items)* })
    }

    /// The statics that list these modules' passes and dialects, by name.
    pub fn tables(modules: &[Self]) -> TokenStream {
        let [passes, dialects] = [Role::Pass, Role::Dialect].map(|role| {
            let of_role = modules.iter().filter(|module| module.role == role);
            let mut names: Vec<_> = of_role.map(|module| format_ident!("{}", module.name)).collect();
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

    /// Each item, formatted for review.
    pub(crate) fn item_texts(&self) -> Vec<String> {
        self.items.iter().map(Item::text).collect()
    }

    /// The same code, formatted for review.
    pub fn text(&self) -> String {
        let (doc, head) = (&self.doc, self.head());
        let header = Item::from(quote!(#doc #head {})).text();
        let indent = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") };
        let items: Vec<String> =
            self.items.iter().map(|item| item.text().lines().map(indent).collect()).collect();
        format!("{}\n{}}}\n", header.trim_end().trim_end_matches('}'), items.join("\n"))
    }
}

pub(crate) fn generate(program: &Program, sources: &Sources, reader: Reader) -> Vec<Module> {
    let first = functions::public_modules(program).min();
    generate_for(first.filter(|_| reader == Reader::Compiler), program, sources, reader)
}

/// The names of the shared modules end in that of the `owner`.
pub(crate) fn generate_for(
    owner: Option<&str>,
    program: &Program,
    sources: &Sources,
    reader: Reader,
) -> Vec<Module> {
    let functions = Functions::new(program, sources, owner);
    let mut modules = dialect::generate(&program.dialects, &functions);
    modules.extend(program.passes.iter().map(|pass| {
        let mut module = pass::generate(pass, sources, &functions, reader);
        let (claims, name) = claims::claims(program, pass).unzip();
        module.items.push(options::description(pass, name).into());
        module.items.extend(claims);
        module
    }));
    modules.extend(functions.modules(sources));
    modules
}
