//! The struct of each rule. The rows of a `foreach` that differ only in constants share one function.

use super::{Generator, Setting, needs::needs, row_of};
use crate::{
    codegen::{
        Reader, doc,
        layout::{Item, one_line},
        locals::{Locals, Wish, placeholder},
        names::snake,
        prepare::{Prepared, keep_lists_whole, prepare},
        writer::{Hole, Writer},
    },
    typed::{Definition, Expr, Function, Routine, Rule},
};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use std::collections::{HashMap, HashSet};

/// A rule's code, with placeholders for its variables and, in a row, for its constants.
struct Written<'g> {
    rule: &'g Rule,
    body: TokenStream,
    locals: Locals,
    holes: Vec<Hole>,
    settings: Vec<Setting>,
    /// The calls on `Rule` that say how the driver is to apply it, and those that say what its match needs.
    properties: TokenStream,
    needs: TokenStream,
}

impl Written<'_> {
    /// Numbers the locals as they come, since rows with the same code may have had others besides.
    fn renumber(&mut self) {
        let first = [Routine::INPUT.0].into_iter().chain(self.settings.iter().map(|setting| setting.local));
        let (body, numbers) = self.locals.renumber(&self.body, first);
        self.body = body;
        self.holes.retain(|hole| numbers.contains_key(&hole.local));
        self.holes.iter_mut().for_each(|hole| hole.local = numbers[&hole.local]);
        self.settings.iter_mut().for_each(|setting| setting.local = numbers[&setting.local]);
    }

    /// What rows must agree in to share a function.
    fn skeleton(&self) -> String {
        let Self { body, properties, .. } = self;
        let hole = |Hole { local, ty, .. }: &Hole| quote!(#local #ty);
        let (holes, settings) = (self.holes.iter().map(hole), self.settings.iter().map(Setting::declaration));
        quote!(#body #properties #(#holes)* #(#settings)*).to_string()
    }

    fn fields(&self) -> Option<TokenStream> {
        let fields = self.settings.iter().map(Setting::declaration);
        (!self.settings.is_empty()).then(|| quote!({ #(#fields),* }))
    }
}

impl<'g> Generator<'g> {
    /// The items of all rules, and the fields of each one's struct.
    pub(super) fn rules(&mut self) -> (Vec<Item>, Vec<Vec<Setting>>) {
        let mut rows = HashMap::<_, usize>::new();
        self.pass.rules().for_each(|rule| *rows.entry(rule.definition.span).or_default() += 1);
        let (mut groups, mut indices, mut settings) =
            (Vec::<Vec<Written>>::new(), HashMap::new(), Vec::new());
        for rule in self.pass.rules() {
            let is_row = rows[&rule.definition.span] > 1;
            let written = self.write(rule, is_row);
            settings.push(written.settings.clone());
            let key = (rule.definition.span, is_row.then(|| written.skeleton()));
            let index = *indices.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push(written);
        }
        let (mut items, mut quoted) = (Vec::new(), HashSet::new());
        for group in groups {
            let (definition, is_alone) = (&group[0].rule.definition, group.len() == 1);
            let doc = match quoted.insert(definition.span) || self.reader == Reader::Compiler {
                true => self.quotation(definition, is_alone),
                false => doc(
                    &[],
                    &format!(
                        "More of the rule `{}`{}.",
                        self.written_name(definition),
                        row_of(definition, is_alone)
                    ),
                ),
            };
            match <[_; 1]>::try_from(group) {
                Ok([only]) => items.push(alone(only, &doc)),
                Err(rows) => items.extend(self.shared(rows, &doc)),
            }
        }
        (items, settings)
    }

    fn write(&mut self, rule: &'g Rule, is_row: bool) -> Written<'g> {
        let routine = &rule.definition.routine;
        let needs = needs(routine, &mut Writer::new(&mut self.unit, &routine.variables));
        let (benefit, depth) = (Literal::i64_unsuffixed(rule.benefit), Literal::usize_unsuffixed(rule.depth));
        let properties = [
            (rule.benefit != 1, quote!(.benefit(#benefit))),
            (rule.depth != 1, quote!(.depth(#depth))),
            (self.pass.converts_types, quote!(.converts_types())),
            (rule.names_symbols(), quote!(.names_symbols())),
        ];
        let properties =
            properties.into_iter().filter(|(applies, _)| *applies).map(|(_, call)| call).collect();

        let Prepared { mut routine, settings } = prepare(routine);
        if is_row {
            keep_lists_whole(&mut routine);
        }
        let Routine { variables, steps, output, .. } = routine;
        let mut writer = Writer::new(&mut self.unit, &variables);
        (writer.holes, writer.depth) = (is_row.then(Vec::new), if is_row { 1 } else { 2 });
        let settings = Setting::all(&settings, &quote!(self.), &mut writer);
        let statements = writer.translate(&steps);
        let values = if let Expr::Call(Function::List, values) = &output {
            &values[..]
        } else {
            std::slice::from_ref(&output)
        };
        values.iter().for_each(|value| writer.give_role(value, "new", "result"));
        let values = writer.as_ref(&output);
        let body = writer.join(statements, quote!(rw.replace(#values)));
        let mut written = Written {
            rule,
            body,
            locals: writer.locals,
            holes: writer.holes.unwrap_or_default(),
            settings,
            properties,
            needs,
        };
        written.renumber();
        written
    }

    fn written_name(&self, definition: &Definition) -> String {
        self.sources.one_line(definition.head()).trim_start_matches("def ").to_owned()
    }

    /// Names for the parameter that has these values: a `foreach` name, or else the place that it goes to.
    fn parameter_names(&self, rows: &[Written], values: &[String], hole: &Hole) -> Vec<String> {
        let wishes = foreach_name(rows, values).into_iter().chain(hole.roles.iter().map(String::as_str));
        let ending = if hole.roles.last().is_some_and(|role| role == "function") { "_fn" } else { "_name" };
        let is_free = |wish: &String| wish != "op" && !self.unit.functions.has_name(wish);
        wishes.map(snake).map(|wish| if is_free(&wish) { wish } else { snake(&(wish + ending)) }).collect()
    }

    /// A function that takes the constants in which the rows differ, and a table of the rows.
    fn shared(&mut self, rows: Vec<Written>, doc: &TokenStream) -> [Item; 2] {
        let (first, op) = (&rows[0], placeholder(Routine::INPUT.0));
        let mut locals = common_locals(&rows);
        for setting in &first.settings {
            locals.wishes[setting.local] = setting.found_in(&TokenStream::new());
        }
        // Each list of values, one for each row, becomes a parameter.
        let (mut columns, mut parameters) = (Vec::<(Vec<String>, TokenStream)>::new(), Vec::new());
        for (index, hole) in first.holes.iter().enumerate() {
            let values: Vec<_> = rows.iter().map(|row| one_line(&row.holes[index].value)).collect();
            if values.iter().all(|value| *value == values[0]) {
                continue;
            }
            let known = columns
                .iter()
                .zip(&parameters)
                .position(|((known, _), (_, ty))| *known == values && *ty == hole.ty.to_string());
            let column = known.unwrap_or_else(|| {
                let name =
                    format_ident!("{}", locals.reserved.fresh(self.parameter_names(&rows, &values, hole)));
                let ty = &hole.ty;
                parameters.push((quote!(#name: #ty), ty.to_string()));
                columns.push((values, quote!(#name)));
                columns.len() - 1
            });
            locals.wishes[hole.local] = Wish::Fixed(columns[column].1.clone());
        }

        let name = self.unit.fresh_name(&format!("like_{}", first.rule.definition.name));
        let parameters = first
            .settings
            .iter()
            .map(Setting::declaration)
            .chain(parameters.into_iter().map(|(parameter, _)| parameter));
        let body = &first.body;
        let function = locals.name(
            quote!(<'r>(#op: Op<'r>, rw: &Rewriter<'r> #(, #parameters)*) -> Outcome<Replaced> { #body }),
        );

        let mut table = format!(
            "rule_rows! {{\n    {name}, |rule| rule{}.origin(&ORIGIN);\n",
            one_line(&first.properties)
        );
        for (number, row) in rows.iter().enumerate() {
            if self.reader == Reader::Compiler {
                table += &self.quotation(&row.rule.definition, true).to_string();
            }
            let (ty, root, needs) =
                (format_ident!("{}", row.rule.definition.name), &row.rule.root.name, &row.needs);
            let (fields, arguments) =
                (row.fields(), Vec::from_iter(columns.iter().map(|(values, _)| &values[number][..])));
            let (head, root) = (one_line(&quote!(pub struct #ty #fields)), one_line(&quote!(#root)));
            let needs =
                if needs.is_empty() { String::new() } else { format!("\n        [{}]", one_line(needs)) };
            let (head, call) =
                (format!("    {head}: {root}{needs}"), format!("=> ({});\n", arguments.join(", ")));
            let fits = head.len() + call.len() <= crate::codegen::layout::MARGIN;
            table.extend([&head[..], if fits { " " } else { "\n        " }, &call]);
        }
        [quote!(#doc fn #name #function).into(), Item::Table(table + "}\n")]
    }
}

fn alone(written: Written, doc: &TokenStream) -> Item {
    let fields = written.fields().unwrap_or(quote!(;));
    let Written { rule, body, locals, properties, needs, .. } = written;
    let (name, root, op) = (&rule.definition.name, &rule.root.name, placeholder(Routine::INPUT.0));
    let ty = format_ident!("{name}");
    let rewrite = locals
        .name(quote!(fn rewrite<'r>(&self, #op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> { #body }));
    Item::from(quote! {
        #doc
        pub struct #ty #fields
        impl Pattern for #ty {
            fn rule(&self) -> Rule { Rule::new(#name, #root) #properties #needs .origin(&ORIGIN) }
            #rewrite
        }
    })
}

/// The first row's locals, without the names that suit only some rows.
fn common_locals(rows: &[Written]) -> Locals {
    let mut locals = rows[0].locals.clone();
    for (local, wish) in locals.wishes.iter_mut().enumerate() {
        if let Wish::Temporary(names) = wish {
            let has = |row: &Written, name: &String| matches!(row.locals.wishes.get(local), Some(Wish::Temporary(own)) if own.contains(name));
            names.retain(|name| rows.iter().all(|row| has(row, name)));
            names.extend(["value", "other_value"].map(str::to_owned));
        }
    }
    locals
}

/// The `foreach` name that stands for these values in these rows.
fn foreach_name<'r>(rows: &'r [Written], values: &[String]) -> Option<&'r str> {
    let stands_for_them = |name: &&str| {
        let binds = |row: &Written, value: &str| {
            row.rule
                .definition
                .instance
                .iter()
                .any(|(own, text)| own == name && text == value.trim_matches('"'))
        };
        rows.iter().zip(values).all(|(row, value)| binds(row, value))
    };
    rows[0].rule.definition.instance.iter().map(|(name, _)| name.as_str()).find(stands_for_them)
}
