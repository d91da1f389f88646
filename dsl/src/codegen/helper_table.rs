//! The table through which interpreted rules call the library's Rust helpers.

use crate::{
    typed::{Expr, Function, Helper, Kind, Member, Program, Routine},
    visit::Reach,
};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::BTreeMap;

/// Each routine, and whether it has a rewriter.
fn routines(program: &Program) -> impl Iterator<Item = (&Routine, bool)> {
    let verifiers = program
        .dialects
        .iter()
        .flat_map(|dialect| &dialect.ops)
        .filter_map(|op| Some((op.verify.as_ref()?, false)));
    let members = program.passes.iter().flat_map(|pass| &pass.members).filter_map(|member| match member {
        Member::Rule(rule) => Some((&rule.definition.routine, true)),
        Member::TypeRule(definition) => Some((&definition.routine, false)),
        Member::Legality { test, .. } => Some((test, false)),
        Member::ConvertInPlace(_) | Member::Use(_) => None,
    });
    verifiers.chain(members)
}

fn entry(helper: &Helper, needs_rewriter: bool) -> TokenStream {
    let (name, function, signature) = (&helper.name, format_ident!("{}", helper.name), helper.signature());
    let host = if needs_rewriter { quote!(call.rewriter()) } else { quote!(call.ir) };
    let arguments = helper.parameters.iter().enumerate().map(|(index, kind)| match kind {
        Kind::List(_) => quote!(&call.arguments[#index].list()),
        _ => quote!(call.arguments[#index].get()),
    });
    let result = quote!(#function(#host #(, #arguments)*)?);
    let result = match &helper.result {
        Kind::Str => quote!(call.ir.intern(&#result)),
        list if *list == Kind::Str.list() => quote!(call.ir.intern_all(&#result)),
        _ => result,
    };
    quote! {
        ::downhaul::dynamic::Helper {
            name: #name, signature: #signature, needs_rewriter: #needs_rewriter, call: |call| Ok(#result.into()),
        }
    }
}

pub(crate) fn helper_table(programs: [&Program; 2]) -> TokenStream {
    let mut helpers = BTreeMap::new();
    for (routine, has_rewriter) in programs.into_iter().flat_map(routines) {
        Reach::new(&routine.steps, Some(&routine.output)).each_part(&mut |part| {
            if let Expr::Call(Function::Helper(helper), _) = part {
                helpers.entry(&helper.name).or_insert((helper, true)).1 &= has_rewriter;
            }
        });
    }
    let entries = helpers.into_values().map(|(helper, needs_rewriter)| entry(helper, needs_rewriter));
    quote! {
        #[doc(hidden)]
        pub static HELPERS: &[::downhaul::dynamic::Helper] = &[#(#entries),*];
    }
}
