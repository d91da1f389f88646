//! The module of a declared dialect: the tables that the driver registers, and a verifier for each signature.

use super::{
    Module, Role, doc,
    functions::Functions,
    layout::{INDENT, Item, array, one_line, wrapped},
    names::{Names, snake},
    prepare::{drop_counting, prepare},
    tables::constant,
    unit::Unit,
    writer::Writer,
};
use crate::typed::{Dialect, Routine};
use downhaul_schema::OpForm;
use proc_macro2::TokenStream;
use quote::quote;
use std::{collections::HashMap, fmt::Debug};

pub(super) const FORM_ENDING: &str = "_OP";

/// The dialect and the constant of each form of op and its verifier. Ops that differ only in their names share one.
type Forms = HashMap<(OpForm, Option<String>), (String, String)>;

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
        // The trial leaves no imports behind, which a form from another dialect would not use.
        let trial =
            op.verify.as_ref().map(|routine| verifier(routine, &mut Unit::new(functions)).to_string());
        let (home, form) = forms.entry((op.form, trial)).or_insert_with(|| {
            let word = snake(&op.def.mnemonic().replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
            let lead = if word.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "N" };
            let form =
                names.fresh([format!("{lead}{}{FORM_ENDING}", word.trim_end_matches('_').to_uppercase())]);
            let verify = op.verify.as_ref().map_or_else(
                || "None".to_owned(),
                |routine| {
                    let code = verifier(routine, &mut unit);
                    format!(
                        "Some(&{})",
                        unit.function(&format!("verify_{}", op.def.mnemonic()), TokenStream::new(), code)
                    )
                },
            );
            let parts = parts(&op.form, &mut unit);
            items.push(Item::Table(format!(
                "pub(super) const {form}: OpDeclaration = op_form! {{\n    {verify};\n{parts}}};\n"
            )));
            (name.clone(), form)
        });
        let (path, op) =
            (if home == name { String::new() } else { format!("super::{home}::") }, &op.def.name);
        table += &format!("        {path}{form}.named({}),\n", quote!(#op));
    }
    let definitions: Vec<_> =
        dialect.definitions.iter().map(|it| constant(&mut unit, it).to_string()).collect();
    table += &format!(
        "    ],\n{}    defines_all: {:?},\n}};\n",
        array(INDENT, "definitions: &", &definitions, ","),
        dialect.defines_all
    );
    let imports = match (items.is_empty(), definitions.is_empty()) {
        (true, true) => "dialect::Dialect",
        (true, false) => "{dialect::Dialect, support::*}",
        (false, _) => "{dialect::{Dialect, OpDeclaration}, support::*}",
    };
    items.insert(0, Item::Table(table));
    Module {
        name: name.clone(),
        role: Role::Dialect,
        doc: doc(&dialect.doc, &format!("The dialect `{name}`.")),
        items: unit.finish(name, imports, items),
    }
}

fn verifier(routine: &Routine, unit: &mut Unit) -> TokenStream {
    let Routine { variables, mut steps, .. } = prepare(routine).routine;
    drop_counting(&mut steps);
    let mut writer = Writer::new(unit, &variables);
    let (input, body) = (writer.variable(Routine::INPUT), writer.block(&steps, &[], true));
    writer.finish(quote!(<'r>(#input: Op<'r>, rw: &Ir<'r>) -> Outcome<()> { #body }))
}

/// The lines of the parts that the op has.
fn parts(form: &OpForm, unit: &mut Unit) -> String {
    let OpForm { operands, results, regions, successors, attributes, traits, conditions, syntax, inferences } =
        form;
    let lines: [&[(&str, &dyn Debug)]; 5] = [
        &[
            ("operands", operands),
            ("results", results),
            ("regions", regions),
            ("successors", successors),
            ("traits", traits),
        ],
        &[("attributes", attributes)],
        &[("conditions", conditions)],
        &[("syntax", syntax)],
        &[("inferences", inferences)],
    ];
    let mut part = |(name, items): &(&str, &dyn Debug)| {
        Some(format!("{name}: {},", one_line(&constant(unit, items))))
            .filter(|text| !text.ends_with(": &[],"))
    };
    let lines = lines.map(|parts| parts.iter().filter_map(&mut part).collect::<Vec<_>>().join(" "));
    lines.iter().filter(|line| !line.is_empty()).map(|line| wrapped(INDENT, line)).collect()
}
