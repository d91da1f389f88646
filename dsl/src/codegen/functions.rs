//! What all modules share: one Rust function for each `fn` with a signature, and the tables of enums.

use super::{
    Module, Role,
    claims::CLAIMS,
    dialect::FORM_ENDING,
    doc,
    expr::results_type,
    layout::{INDENT, Item, array, one_line},
    names::{Names, snake},
    prepare::prepare_subroutine,
    steps::outputs_of,
    unit::Unit,
    writer::Writer,
};
use crate::{
    Sources,
    ops::EnumDef,
    rust_names::is_reserved,
    typed::{Callee, Expr, Function, Kind, Member, Pass, Program, Routine, Var},
    visit::Reach,
};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
    sync::Arc,
};

#[derive(Default)]
pub(super) struct Functions {
    /// Those that some rule or op needs, in the order written.
    callees: Vec<Callee>,
    homes: HashMap<Callee, Home>,
    names: Names,
    enum_module: String,
    /// The rules' structs, which would hide a table of the same name.
    structs: HashSet<String>,
    enums: RefCell<BTreeMap<String, Arc<EnumDef>>>,
}

pub(super) struct Home {
    /// That of its file. A `fn` inside a pass or dialect goes into the module of that.
    pub module: Option<String>,
    pub name: String,
    /// The type of its `rw`.
    pub host: TokenStream,
}

fn file_name(sources: &Sources, file: usize) -> &Path {
    Path::new(&sources.files[file].name)
}

fn as_word(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

pub(super) fn public_modules(program: &Program) -> impl Iterator<Item = &str> {
    let dialects = program.dialects.iter().map(|dialect| dialect.name.as_str());
    dialects.chain(program.passes.iter().map(|pass| pass.name.as_str()))
}

/// Each routine of a pass, and whether it runs without a rewriter.
fn routines(pass: &Pass) -> impl Iterator<Item = (&Routine, bool)> {
    pass.members.iter().filter_map(|member| match member {
        Member::Rule(rule) => Some((&rule.definition.routine, false)),
        Member::TypeRule(definition) => Some((&definition.routine, true)),
        Member::Legality { test, .. } => Some((test, true)),
        Member::ConvertInPlace(_) | Member::Use(_) => None,
    })
}

impl Functions {
    pub(super) fn new(program: &Program, sources: &Sources, owner: Option<&str>) -> Self {
        let (mut callees, mut in_queries, mut passes) = (HashSet::new(), HashSet::new(), HashMap::new());
        let ops = program.dialects.iter().flat_map(|dialect| &dialect.ops);
        let in_passes =
            program.passes.iter().flat_map(|pass| routines(pass).map(|it| (Some(&pass.name), it)));
        for (pass, (routine, is_query)) in
            ops.filter_map(|op| Some((None, (op.verify.as_ref()?, true)))).chain(in_passes)
        {
            let reached = Reach::new(&routine.steps, Some(&routine.output)).callees;
            in_queries.extend(reached.iter().copied().filter(|_| is_query));
            passes.extend(
                reached.iter().filter(|callee| callee.is_nested).filter_map(|&callee| Some((callee, pass?))),
            );
            callees.extend(reached);
        }
        let mut callees: Vec<Callee> = callees.into_iter().cloned().collect();
        callees.sort_by_cached_key(|it| {
            (passes.contains_key(it), it.span.file, it.span.start, it.instance.clone())
        });

        let suffix = owner.map_or(String::new(), |owner| format!("_of_{}", as_word(owner)));
        let mut module_names = Names::default();
        public_modules(program).for_each(|name| module_names.reserve(name));
        let enum_module = module_names.fresh([format!("enum_tables{suffix}")]);

        let mut rows = HashMap::<_, usize>::new();
        callees.iter().for_each(|callee| *rows.entry(callee.span).or_default() += 1);
        let (mut modules, mut homes, mut names) = (HashMap::new(), HashMap::new(), Names::default());
        let mut in_pass = HashMap::new();
        for callee in &callees {
            let path = file_name(sources, callee.span.file);
            let part = |part: Option<&std::ffi::OsStr>| as_word(&part.unwrap_or_default().to_string_lossy());
            let (stem, folder) = (part(path.file_stem()), part(path.parent().and_then(Path::file_name)));
            let module = (!callee.is_nested).then(|| {
                let wishes = [format!("{stem}_fns"), format!("{folder}_{stem}_fns")]
                    .map(|wish| snake(&wish) + &suffix);
                modules.entry(callee.span.file).or_insert_with(|| module_names.fresh(wishes)).clone()
            });
            let row = callee.instance.iter().map(|(_, value)| as_word(value));
            let endings = (rows[&callee.span] == 1).then(String::new).into_iter().chain(row).chain([stem]);
            // A pass's own functions come last, and may have the names of another pass's.
            let taken = match passes.get(callee) {
                Some(pass) => in_pass.entry(pass).or_insert_with(|| names.clone()),
                None => &mut names,
            };
            let name = taken.fresh(endings.map(|ending| snake(&format!("{}_{ending}", callee.name))));
            // A helper takes a rewriter or less, and only where it is called from tells which.
            let calls_helper =
                || callee.routine.any(|part| matches!(part, Expr::Call(Function::Helper(_), _)));
            let needs_rewriter = callee.builds
                || callee.needs_rule.is_some()
                || !in_queries.contains(callee) && calls_helper();
            homes.insert(
                callee.clone(),
                Home { module, name, host: if needs_rewriter { quote!(Rewriter) } else { quote!(Ir) } },
            );
        }
        homes.values().for_each(|home| names.reserve(&home.name));
        let rules = program.passes.iter().flat_map(|pass| pass.rules());
        let structs = rules.map(|rule| rule.definition.name.clone()).collect();
        Self { callees, homes, names, enum_module, structs, enums: RefCell::default() }
    }

    pub(super) fn home(&self, callee: &Callee) -> &Home {
        &self.homes[callee]
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.names.is_taken(name)
    }

    /// The module and the static that hold the enum's table. Enums that would have the same one are numbered.
    pub(super) fn enumeration(&self, definition: &Arc<EnumDef>) -> (&str, Ident) {
        let (base, mut enums) = (snake(&definition.name).to_uppercase(), self.enums.borrow_mut());
        let mut names =
            (1..).map(|number| if number == 1 { base.clone() } else { format!("{base}_{number}") });
        let is_hidden = |name: &String| {
            is_reserved(name) || self.structs.contains(name) || name == CLAIMS || name.ends_with(FORM_ENDING)
        };
        let fits =
            |name: &String| !is_hidden(name) && enums.get(name).is_none_or(|known| known == definition);
        let name = names.find(fits).expect("the numbers never end");
        enums.entry(name.clone()).or_insert_with(|| definition.clone());
        (&self.enum_module, format_ident!("{name}"))
    }

    pub(super) fn write(&self, callee: &Callee, unit: &mut Unit) -> TokenStream {
        let (Home { module, name, host }, (routine, parameters)) =
            (self.home(callee), prepare_subroutine(callee));
        let mut writer = Writer::new(unit, &routine.variables);
        let parameters: Vec<_> = parameters.into_iter().map(|var| writer.parameter(var)).collect();
        let (result, body) = (
            results_type(&callee.signature, writer.unit),
            writer.block(&routine.steps, outputs_of(&routine.output), true),
        );
        let (doc, name, visibility) =
            (doc(&callee.doc, ""), format_ident!("{name}"), module.is_some().then(|| quote!(pub)));
        let code =
            writer.finish(quote!(<'r>(rw: &#host<'r> #(, #parameters)*) -> Outcome<#result> { #body }));
        quote!(#doc #visibility fn #name #code)
    }

    /// One module for each file that has functions, and one for the enums. Call it when all other code is written.
    pub(super) fn modules(&self, sources: &Sources) -> Vec<Module> {
        let shared = |name: &str, text: String, items| Module {
            name: name.to_owned(),
            role: Role::Shared,
            doc: doc(&[], &text),
            items,
        };
        let of_files: Vec<_> = self.callees.iter().filter(|callee| !callee.is_nested).collect();
        let mut modules = Vec::new();
        for callees in of_files.chunk_by(|a, b| a.span.file == b.span.file) {
            let (mut unit, name) =
                (Unit::new(self), self.home(callees[0]).module.as_deref().unwrap_or_default());
            let items = callees.iter().map(|callee| self.write(callee, &mut unit).into()).collect();
            let file =
                file_name(sources, callees[0].span.file).file_name().unwrap_or_default().to_string_lossy();
            modules.push(shared(
                name,
                format!("The functions of `{file}`."),
                unit.finish(name, "support::*", items),
            ));
        }
        let tables: Vec<_> =
            self.enums.borrow().iter().map(|(name, definition)| enum_table(name, definition)).collect();
        if !tables.is_empty() {
            let items = Unit::new(self).finish("", "support::Enum", tables);
            modules.push(shared(&self.enum_module, "The cases of enum attributes.".to_owned(), items));
        }
        modules
    }
}

fn enum_table(name: &str, EnumDef { spelling, flags, cases, .. }: &EnumDef) -> Item {
    let case = |(case, value): &(String, u64)| {
        let value = Literal::u64_unsuffixed(*value);
        one_line(&quote!((#case, #value)))
    };
    let (spelling, cases) =
        (quote!(#spelling), array(INDENT, "cases: &", &Vec::from_iter(cases.iter().map(case)), ","));
    Item::Table(format!(
        "pub static {name}: Enum = Enum {{\n    spelling: {spelling},\n    flags: {flags},\n{cases}}};\n"
    ))
}

impl Writer<'_, '_> {
    /// `name: Type`. A list or a closure is borrowed.
    pub(super) fn parameter(&mut self, var: Var) -> TokenStream {
        let kind = &self.variables[var.0].kind;
        if matches!(kind, Kind::List(_) | Kind::Function(_)) {
            self.borrowed.insert(var);
        }
        let (name, ty) = (self.variable(var), super::expr::parameter_type(kind, self.unit));
        quote!(#name: #ty)
    }
}
