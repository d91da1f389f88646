//! The module of a declared dialect: the tables that the driver registers, and a verifier for each signature.

use super::{
    Module, Role, doc,
    expr::number,
    functions::Functions,
    layout::{INDENT, Item, MARGIN, array, one_line},
    names::{Names, snake},
    prepare::{drop_counting, prepare},
    unit::Unit,
    writer::Writer,
};
use crate::{
    ops::{Port, Presence},
    typed::{DeclaredOp, Dialect, Routine, Syntax},
};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::HashMap;

pub(super) const FORM_ENDING: &str = "_OP";

/// The dialect and the constant of each form of op so far. Ops that differ only in their names share one.
type Forms = HashMap<String, (String, String)>;

pub(super) fn generate(dialects: &[Dialect], functions: &Functions) -> Vec<Module> {
    let mut forms = Forms::new();
    dialects.iter().map(|dialect| module(dialect, functions, &mut forms)).collect()
}

fn module(dialect: &Dialect, functions: &Functions, forms: &mut Forms) -> Module {
    let (name, mut unit, mut names, mut items) =
        (&dialect.name, Unit::new(functions), Names::default(), Vec::new());
    names.reserve("DIALECT");
    let mut table = format!(
        "/// The dialect, to register with a context.\npub static DIALECT: Dialect = Dialect {{\n    name: {},\n    ops: &[\n",
        quote!(#name)
    );
    for op in &dialect.ops {
        let parts = parts(op);
        // The trial leaves no imports behind, which a form from another dialect would not use.
        let key = format!("{}{parts}", verifier(op, &mut Unit::new(functions)));
        let (home, form) = forms.entry(key).or_insert_with(|| {
            let (code, form) = (
                verifier(op, &mut unit),
                names.fresh([snake(op.def.mnemonic()).trim_end_matches('_').to_uppercase() + FORM_ENDING]),
            );
            let verify = unit.function(&format!("verify_{}", op.def.mnemonic()), TokenStream::new(), code);
            let (head, start) = (
                format!("pub(super) const {form}: OpDeclaration ="),
                format!("OpDeclaration::new(&{verify})"),
            );
            let gap = if head.len() + start.len() < MARGIN { " " } else { "\n    " };
            items.push(Item::Table(format!("{head}{gap}{start}\n{};\n", parts.trim_end())));
            (name.clone(), form)
        });
        let (path, op) =
            (if home == name { String::new() } else { format!("super::{home}::") }, &op.def.name);
        table += &format!("        {path}{form}.named({}),\n", quote!(#op));
    }
    let imports = if items.is_empty() { "support::tables::*" } else { "support::{tables::*, *}" };
    items.insert(0, Item::Table(table + "    ],\n};\n"));
    Module {
        name: name.clone(),
        role: Role::Dialect,
        doc: doc(&dialect.doc, &format!("The dialect `{name}`.")),
        items: unit.finish(name, imports, items),
    }
}

fn verifier(op: &DeclaredOp, unit: &mut Unit) -> TokenStream {
    let Routine { variables, mut steps, .. } = prepare(&op.verify).routine;
    drop_counting(&mut steps);
    let mut writer = Writer::new(unit, &variables);
    let (input, body) = (writer.variable(Routine::INPUT), writer.block(&steps, &[], true));
    writer.finish(quote!(<'r>(#input: Op<'r>, rw: &Ir<'r>) -> Outcome<()> { #body }))
}

/// The calls that complete an `OpDeclaration`, one on each line.
fn parts(op: &DeclaredOp) -> String {
    let counts = [("operands", &op.def.operands), ("results", &op.def.results), ("regions", &op.def.regions)];
    let counts: String = counts
        .into_iter()
        .filter(|(_, ports)| !ports.is_empty())
        .map(|(name, ports)| count(name, ports))
        .collect();
    let attributes = op.def.attributes.iter().zip(&op.attributes).map(|(attribute, (kind, members))| {
        let (name, kind) = (&attribute.name, format_ident!("{kind}"));
        let presence =
            if attribute.presence == Presence::Required { quote!(required) } else { quote!(optional) };
        let members = members.as_ref().map(|(mnemonic, members)| quote!((#mnemonic, &[#(#members),*])));
        quote!(AttrKind::#kind #members.#presence(#name))
    });
    let traits = (!op.traits.is_empty()).then(|| format!(".traits(&[{}])", op.traits.join(", ")));
    let lists: [(_, Vec<_>); 2] =
        [("attributes", attributes.collect()), ("syntax", op.syntax.iter().map(syntax).collect())];
    let list = |(name, items): (_, Vec<_>)| {
        array(INDENT, &format!(".{name}(&"), &Vec::from_iter(items.iter().map(one_line)), ")")
    };
    let outline = Some(counts + &traits.unwrap_or_default())
        .filter(|line| !line.is_empty())
        .map(|line| format!("    {line}\n"));
    outline.into_iter().chain(lists.into_iter().filter(|(_, items)| !items.is_empty()).map(list)).collect()
}

fn count(name: &str, ports: &[Port]) -> String {
    let fixed = number(ports.iter().filter(|port| !port.variadic).count());
    format!(
        ".{name}({}({fixed}))",
        if ports.iter().any(|port| port.variadic) { "AtLeast" } else { "Exactly" }
    )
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
            let is_imported = ["Attributes", "Operands", "ShortTypes", "Signature", "Token"]
                .iter()
                .any(|known| name == known);
            if is_imported { quote!(#name #arguments) } else { quote!(Syntax::#name #arguments) }
        }
    }
}
