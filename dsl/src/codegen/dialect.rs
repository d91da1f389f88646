//! The module of a declared dialect: the tables that the driver registers, and a verifier for each signature.

use super::{Module, doc, expr::number, prepare::prepare, shared::Shared, steps::Writer};
use crate::{
    ops::{Port, Presence},
    typed::{DeclaredOp, Dialect, Routine, Syntax},
};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::HashMap;

pub(super) fn generate(dialect: &Dialect) -> Module {
    let mut shared = Shared::new(dialect.ops.iter().map(|op| &op.verify));
    let mut verifiers = HashMap::new();
    let ops: Vec<_> =
        dialect.ops.iter().map(|op| declaration(op, verifier(op, &mut shared, &mut verifiers))).collect();
    let name = &dialect.name;
    let prelude = (!ops.is_empty()).then(|| quote!(, prelude::*));
    let mut items = vec![
        quote!(use ::downhaul::{dialect::* #prelude};),
        quote! {
            #[doc = " The dialect, to register with a context."]
            pub static DIALECT: Dialect = Dialect { name: #name, ops: &[#(#ops),*] };
        },
    ];
    items.extend(shared.items());
    Module {
        name: name.clone(),
        is_dialect: true,
        doc: doc(&dialect.doc, &format!("The dialect `{name}`.")),
        items,
    }
}

/// Ops of the same signature share the verifier of the first.
fn verifier(op: &DeclaredOp, shared: &mut Shared, known: &mut HashMap<String, Ident>) -> Ident {
    let (Routine { variables, steps, .. }, host) = (prepare(&op.verify).routine, quote!(Ir));
    let mut writer = Writer::new(shared, &variables, &host, 0);
    let (input, body) = (writer.variable(Routine::INPUT), writer.block(&steps, &[], true));
    let code = writer.finish(quote!(<'r>(#input: Op<'r>, rw: &Ir<'r>) -> Outcome<()> { #body }));
    let add = || shared.function(&format!("verify_{}", op.def.mnemonic()), TokenStream::new(), code.clone());
    known.entry(code.to_string()).or_insert_with(add).clone()
}

fn declaration(op: &DeclaredOp, verify: Ident) -> TokenStream {
    let name = &op.def.name;
    let [operands, results, regions] =
        [&op.def.operands, &op.def.results, &op.def.regions].map(|ports| count(ports));
    let attributes = op.def.attributes.iter().zip(&op.attributes).map(|(attribute, (kind, members))| {
        let (name, kind, optional) =
            (&attribute.name, format_ident!("{kind}"), attribute.presence != Presence::Required);
        let members = members.as_ref().map(|(mnemonic, members)| quote!((#mnemonic, &[#(#members),*])));
        quote!(Attribute { name: #name, kind: AttrKind::#kind #members, optional: #optional })
    });
    let (traits, syntax) =
        (op.traits.iter().map(|name| format_ident!("{name}")), op.syntax.iter().map(syntax));
    quote! {
        OpDeclaration {
            name: #name,
            operands: #operands,
            results: #results,
            regions: #regions,
            attributes: &[#(#attributes),*],
            traits: &[#(Trait::#traits),*],
            syntax: &[#(#syntax),*],
            verify: #verify,
        }
    }
}

fn count(ports: &[Port]) -> TokenStream {
    let fixed = number(ports.iter().filter(|port| !port.variadic).count());
    if ports.iter().any(|port| port.variadic) {
        quote!(Count::AtLeast(#fixed))
    } else {
        quote!(Count::Exactly(#fixed))
    }
}

fn syntax(piece: &Syntax) -> TokenStream {
    match piece {
        Syntax::Optional(group) => {
            let group = group.iter().map(syntax);
            quote!(Syntax::Optional(&[#(#group),*]))
        }
        Syntax::Piece(name, arguments) => {
            let (name, arguments) =
                (format_ident!("{name}"), (!arguments.is_empty()).then(|| quote!((#(#arguments),*))));
            quote!(Syntax::#name #arguments)
        }
    }
}
