//! A pass's options struct, its presets, and its description for the command line.

use super::{
    doc,
    expr::{camel, rust_type},
    functions::Functions,
    prepare::setting_kind,
    unit::Unit,
    writer::Writer,
};
use crate::typed::{Const, Expr, Kind, Pass, PassOption, flag, summary};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The type of a field that holds an option or a setting.
pub(super) fn stored_type(kind: &Kind) -> TokenStream {
    if *kind == Kind::Str { quote!(String) } else { rust_type(kind, &Unit::new(&Functions::default())) }
}

/// An expression of options and the target, as such a field holds it. One that can fail does so by `?` on an `Option`.
pub(super) fn stored_value(value: &Expr, kind: &Kind) -> TokenStream {
    let functions = Functions::default();
    let value = Writer { is_setting: true, ..Writer::new(&mut Unit::new(&functions), &[]) }.expr(value);
    if *kind == Kind::Str { quote!(String::from(#value)) } else { value }
}

/// The value for an option of the pass in `module`, whose enums are other types than this pass's.
fn handed_over(value: &Expr, kind: &Kind, module: &TokenStream) -> TokenStream {
    let (Kind::Choice(to), Kind::Choice(from)) = (kind, setting_kind(value)) else {
        return stored_value(value, kind);
    };
    let (from_type, to_type) = (camel(&from.option), camel(&to.option));
    if let Expr::Const(Const::Choice(_, case)) = value {
        let case = camel(case);
        return quote!(#module::#to_type::#case);
    }
    let (value, cases) = (stored_value(value, kind), from.cases.iter().map(|case| camel(case)));
    quote!(match #value { #(#from_type::#cases => #module::#to_type::#cases,)* })
}

/// The options for the used pass in `module`.
pub(super) fn for_use(module: &TokenStream, settings: &[(PassOption, Expr)], sets_all: bool) -> TokenStream {
    struct_literal(quote!(#module::Options), settings, sets_all, |value, kind| {
        handed_over(value, kind, module)
    })
}

/// `path { … }`, with the options that are not set at their defaults.
fn struct_literal(
    path: TokenStream,
    settings: &[(PassOption, Expr)],
    sets_all: bool,
    write: impl Fn(&Expr, &Kind) -> TokenStream,
) -> TokenStream {
    let fields = settings.iter().map(|(option, value)| {
        let (name, value) = (format_ident!("{}", option.name), write(value, &option.kind));
        quote!(#name: #value)
    });
    match (settings.is_empty(), sets_all) {
        (true, _) => quote!(#path::default()),
        (_, true) => quote!(#path { #(#fields),* }),
        _ => quote!(#path { #(#fields,)* ..Default::default() }),
    }
}

pub(super) fn items(pass: &Pass) -> Vec<TokenStream> {
    let fields = pass.options.iter().map(|option| {
        let (doc, name) = (
            doc(&option.doc, &format!("`{}` on the command line.", flag(&option.name))),
            format_ident!("{}", option.name),
        );
        let ty = stored_type(&option.kind);
        quote!(#doc pub #name: #ty)
    });
    let is_derivable =
        |option: &PassOption| matches!(option.default, Expr::Const(Const::Bool(false) | Const::Int(0)));
    let derived = pass.options.iter().all(is_derivable).then(|| quote!(, Default));
    let mut items = vec![quote! {
        #[doc = " The options of this pass."]
        #[derive(Clone, Debug, PartialEq #derived)]
        pub struct Options { #(#fields),* }
    }];
    if derived.is_none() {
        let defaults: Vec<_> =
            pass.options.iter().map(|option| (option.clone(), option.default.clone())).collect();
        let value = struct_literal(quote!(Self), &defaults, true, stored_value);
        items.push(quote!(impl Default for Options { fn default() -> Self { #value } }));
    }
    if !pass.presets.is_empty() {
        let presets = pass.presets.iter().map(|preset| {
            let (doc, name) = (
                doc(&preset.doc, &format!("`preset={}` on the command line.", flag(&preset.name))),
                format_ident!("{}", preset.name),
            );
            let sets_all = preset.settings.len() == pass.options.len();
            let value = struct_literal(quote!(Self), &preset.settings, sets_all, stored_value);
            quote!(#doc pub fn #name() -> Self { #value })
        });
        items.push(quote!(impl Options { #(#presets)* }));
    }
    items.extend(pass.options.iter().flat_map(choice));

    items
}

/// The enum of an option that has cases.
fn choice(option: &PassOption) -> Vec<TokenStream> {
    let Kind::Choice(choice) = &option.kind else { return Vec::new() };
    let (name, cases) = (camel(&choice.option), &choice.cases);
    let (variants, spellings): (Vec<_>, Vec<_>) = cases.iter().map(|case| (camel(case), flag(case))).unzip();
    let docs = spellings.iter().map(|spelling| format!(" `{spelling}`"));
    let (doc, expected) =
        (format!(" The cases of `{}`.", option.name), format!("one of {}", spellings.join(", ")));
    let definition = quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum #name { #(#[doc = #docs] #variants),* }
    };
    let parser = quote! {
        impl OptionValue for #name {
            const EXPECTED: &'static str = #expected;
            fn parse(text: Option<&str>) -> Option<Self> {
                match text?.replace('_', "-").as_str() {
                    #(#spellings => Some(Self::#variants),)*
                    _ => None,
                }
            }
        }
    };
    vec![definition, parser]
}

pub(super) fn description(pass: &Pass, claims: Option<String>) -> TokenStream {
    let claims = claims.map(|name| format_ident!("{name}"));
    let (name, text) = (flag(&pass.name), summary(&pass.doc));
    let (flags, summaries): (Vec<_>, Vec<_>) =
        pass.options.iter().map(|option| (flag(&option.name), summary(&option.doc))).unzip();
    let fields = pass.options.iter().map(|option| format_ident!("{}", option.name));
    let (presets, constructors): (Vec<_>, Vec<_>) =
        pass.presets.iter().map(|preset| (flag(&preset.name), format_ident!("{}", preset.name))).unzip();
    let start = match presets.is_empty() {
        true => quote!(Options::default()),
        false => {
            quote!(match given.preset() { #(Some(#presets) => Options::#constructors(),)* _ => Options::default() })
        }
    };
    let populate = match flags.is_empty() {
        true => quote!(|set, _, target| Ok(populate(set, &Options {}, target))),
        false => quote!(|set, given, target| {
            let mut options = #start;
            #(given.read(#flags, &mut options.#fields)?;)*
            populate(set, &options, target);
            Ok(())
        }),
    };
    let fields = [
        (!text.is_empty(), quote!(summary: #text)),
        (!flags.is_empty(), quote!(options: &[#((#flags, #summaries)),*])),
        (!presets.is_empty(), quote!(presets: &[#(#presets),*])),
        (claims.is_some(), quote!(claims: #claims)),
    ];
    let fields = fields.into_iter().filter(|(applies, _)| *applies).map(|(_, field)| field);
    quote! {
        #[doc = " This pass, for a command line."]
        pub static PASS: Pass = Pass { flag: #name, #(#fields,)* populate: &#populate, ..Pass::PLAIN };
    }
}
