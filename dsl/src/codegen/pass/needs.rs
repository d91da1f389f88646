//! The needs of a rule, as calls on `Rule`.

use crate::{
    codegen::{expr::number, writer::Writer},
    typed::{Const, Expr, Need, Routine, Wanted},
};
use proc_macro2::TokenStream;
use quote::quote;

fn call(Need { path, wanted }: Need, writer: &mut Writer) -> TokenStream {
    let steps =
        path.iter().map(|step| step.map(number).map_or(quote!(Rule::EITHER), |number| quote!(#number)));
    let at = quote!(&[#(#steps),*]);
    match wanted {
        Wanted::Producer(name) => quote!(.needs_producer(#at, #name)),
        Wanted::Literal(literal) => {
            let literal = writer.expr(&Expr::Const(literal));
            quote!(.needs_literal(#at, #literal))
        }
        Wanted::Type(ty) => quote!(.needs_type(#at, #ty)),
        Wanted::Element(ty) => quote!(.needs_element(#at, #ty)),
        Wanted::Text(name, text) => quote!(.needs_text(#at, #name, #text)),
        Wanted::Int(name, value) => {
            let value = writer.expr(&Expr::Const(Const::Int(value.into())));
            quote!(.needs_int(#at, #name, #value))
        }
        Wanted::Case(name, definition, case) => {
            let definition = writer.unit.enumeration(&definition);
            quote!(.needs_case(#at, #name, &#definition, #case))
        }
    }
}

pub(super) fn needs(routine: &Routine, writer: &mut Writer) -> TokenStream {
    routine.needs().into_iter().map(|need| call(need, writer)).collect()
}
