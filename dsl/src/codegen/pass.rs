//! The module of a pass: one struct a rule, and `populate`.

mod needs;

use super::{
    Module, doc,
    expr::parameter_type,
    names::mark_unused,
    options::{self, stored_type, stored_value},
    overflow::can_fail,
    prepare::{Prepared, prepare},
    shared::Shared,
    steps::Writer,
};
use crate::{
    Sources,
    typed::{Definition, Expr, Function, Kind, Member, Pass, Routine, Rule, Use, Verdict},
    visit::each_expr,
};
use needs::needs;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use std::path::Path;

struct Generator<'g> {
    pass: &'g Pass,
    sources: &'g Sources,
    file: String,
    shared: Shared,
    structs: Vec<TokenStream>,
}

/// A setting of a routine: its name, its kind, and its value as `populate` computes it.
struct Setting {
    name: TokenStream,
    kind: Kind,
    value: TokenStream,
}

pub(super) fn generate(pass: &Pass, sources: &Sources) -> Module {
    let routines = pass.members.iter().filter_map(|member| match member {
        Member::Rule(Rule { definition, .. }) | Member::TypeRule(definition) => Some(&definition.routine),
        Member::Legality { test, .. } => Some(test),
        _ => None,
    });
    let path = Path::new(&sources.files[pass.span.file].name);
    let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut generator = Generator { pass, sources, file, shared: Shared::new(routines), structs: Vec::new() };

    let mut statements = generator.statements();
    if pass.is_local && pass.members.iter().any(|member| !matches!(member, Member::Use(_))) {
        statements = vec![quote!(set.local(|set| { #(#statements)* });)];
    }
    let populate = quote! {
        #[doc = " Adds the rules that these options and this target enable, and the pass's type rules and legality."]
        pub fn populate(set: &mut PatternSet, options: &Options, target: &Target) { #(#statements)* }
    };
    let mut items = vec![quote!(
        use ::downhaul::prelude::*;
    )];
    items.extend(options::items(pass));
    items.push(mark_unused(populate, ["set", "options", "target"].map(str::to_owned)));
    let origin = generator.origin();
    items.extend(generator.structs.into_iter().chain(generator.shared.items()).chain(origin));
    Module {
        name: pass.name.clone(),
        is_dialect: false,
        doc: doc(&pass.doc, &format!("The pass `{}`.", pass.name)),
        items,
    }
}

/// The conjunction of a routine's conditions on options and the target.
fn enabled(routine: &Routine) -> Option<TokenStream> {
    let conditions = routine.enabled.iter().map(|(condition, _)| condition.clone());
    let all = conditions.reduce(|a, b| Expr::call(Function::Operator("&&"), [a, b]))?;
    let holds = stored_value(&all, &Kind::Bool);
    Some(if can_fail(&all) { quote!((|| Some(#holds))().unwrap_or(false)) } else { holds })
}

fn only_if(condition: Option<TokenStream>, statements: TokenStream) -> TokenStream {
    condition.map_or(statements.clone(), |condition| quote!(if #condition { #statements }))
}

fn used(Use { pass, settings, sets_all, .. }: &Use) -> TokenStream {
    let pass = format_ident!("{pass}");
    let options = options::for_use(&quote!(super::#pass), settings, *sets_all);
    if settings.iter().any(|(_, value)| can_fail(value)) {
        quote!(if let Some(given) = (|| Some(#options))() { super::#pass::populate(set, &given, target); })
    } else {
        quote!(super::#pass::populate(set, &#options, target);)
    }
}

impl Generator<'_> {
    fn statements(&mut self) -> Vec<TokenStream> {
        let (mut statements, mut members) = (Vec::new(), self.pass.members.iter().peekable());
        while let Some(member) = members.next() {
            statements.push(match member {
                Member::Rule(rule) => self.rule(rule),
                Member::TypeRule(definition) => self.type_rule(definition),
                Member::ConvertInPlace(ops) => quote!(set.convert_in_place(&[#(#ops),*]);),
                Member::Use(other) => used(other),
Member::Legality { verdict, names, test, .. } => {
                    // Neighbours that say the same of other ops become one statement.
                    let (mut names, said) = (names.clone(), self.legality(*verdict, &[], test).to_string());
                    while let Some(Member::Legality { names: more, .. }) = members.next_if(|next| {
                        matches!(next, Member::Legality { verdict, test, .. } if self.legality(*verdict, &[], test).to_string() == said)
                    }) {
                        names.extend_from_slice(more);
                    }
                    self.legality(*verdict, &names, test)
                }
            });
        }
        statements
    }

    /// Writes a routine. `frame` gets the names of its input and settings, and its body, and makes the function.
    fn routine(
        &mut self,
        routine: &Routine,
        host: TokenStream,
        frame: impl FnOnce(TokenStream, &[Setting], TokenStream) -> TokenStream,
    ) -> (TokenStream, Vec<Setting>) {
        let Prepared { routine: Routine { variables, steps, output, .. }, settings } = prepare(routine);
        let mut writer = Writer::new(&mut self.shared, &variables, &host, 0);
        let input = writer.variable(Routine::INPUT);
        let setting = |(var, value): &(_, Expr)| {
            let (name, kind) = (writer.variable(*var), variables[var.0].kind.clone());
            Setting { name, value: stored_value(value, &kind), kind }
        };
        let settings: Vec<_> = settings.iter().map(setting).collect();
        let body = if host.to_string() == "Rewriter" {
            let (steps, values) = (writer.statements(&steps), writer.as_ref(&output));
            quote!(#steps rw.replace(#values))
        } else {
            writer.block(&steps, &[output], true)
        };
        (writer.finish(frame(input, &settings, body)), settings)
    }

    fn rule(&mut self, rule: &Rule) -> TokenStream {
        let Definition { name, routine, .. } = &rule.definition;
        let (rewrite, settings) = self.routine(routine, quote!(Rewriter), |op, settings, body| {
            let lets = settings.iter().map(|Setting { name, kind, .. }| match kind {
                Kind::Str => quote!(let #name = self.#name.as_str();),
                _ => quote!(let #name = self.#name;),
            });
            quote!(fn rewrite<'r>(&self, #op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> { #(#lets)* #body })
        });

        let (root, benefit, depth) =
            (&rule.root.name, Literal::i64_unsuffixed(rule.benefit), Literal::usize_unsuffixed(rule.depth));
        let mut names_symbols = false;
        let is_fresh_symbol = |part: &Expr| matches!(part, Expr::Call(Function::Method(method), _) if method.name == "fresh_symbol");
        each_expr(&routine.steps, &mut |expr| names_symbols |= expr.any(is_fresh_symbol));
        let properties = [
            (rule.benefit != 1, quote!(.benefit(#benefit))),
            (rule.depth != 1, quote!(.depth(#depth))),
            (self.pass.converts_types, quote!(.converts_types())),
            (names_symbols, quote!(.names_symbols())),
        ];
        let properties = properties.into_iter().filter(|(applies, _)| *applies).map(|(_, call)| call);

        let needs =
            needs(routine, &mut Writer::new(&mut self.shared, &routine.variables, &quote!(Rewriter), 0));

        let (doc, ty) = (self.quotation(&rule.definition), format_ident!("{name}"));
        let (fields, values): (Vec<_>, Vec<_>) = (settings.iter())
            .map(|Setting { name, kind, value }| (name, stored_type(kind), value))
            .map(|(name, ty, value)| (quote!(#name: #ty), quote!(#name: #value)))
            .unzip();
        let (fields, value) = if settings.is_empty() {
            (quote!(;), quote!(#ty))
        } else {
            (quote!({ #(#fields),* }), quote!(#ty { #(#values),* }))
        };
        self.structs.push(quote! {
            #doc
            pub struct #ty #fields
            impl Pattern for #ty {
                fn rule(&self) -> Rule { Rule::new(#name, #root) #(#properties)* #needs .origin(&ORIGIN) }
                #rewrite
            }
        });

        let Some(condition) = enabled(routine) else { return quote!(set.add(#value);) };
        let texts: Vec<_> = routine.enabled.iter().map(|(_, text)| format!("`{text}`")).collect();
        let reason = format!("it needs {}", texts.join(" and "));
        quote!(set.add_if(#condition, #reason, #value);)
    }

    fn type_rule(&mut self, definition: &Definition) -> TokenStream {
        let (code, settings) = self.routine(&definition.routine, quote!(Ir), |ty, settings, body| {
            let (names, types): (Vec<_>, Vec<_>) =
                settings.iter().map(|setting| (&setting.name, parameter_type(&setting.kind))).unzip();
            quote!(<'r>(#ty: Type<'r>, rw: &Ir<'r> #(, #names: #types)*) -> Outcome<Type<'r>> { #body })
        });
        let function =
            self.shared.function(&format!("{}_type", definition.name), self.quotation(definition), code);
        let passed = settings
            .iter()
            .map(|Setting { name, kind, .. }| if *kind == Kind::Str { quote!(&#name) } else { name.clone() });
        let rule = if settings.is_empty() {
            quote!(#function)
        } else {
            quote!(move |ty, rw| #function(ty, rw #(, #passed)*))
        };
        only_if(enabled(&definition.routine), with_settings(&settings, quote!(set.add_type_rule(#rule);)))
    }

    fn legality(&mut self, verdict: Verdict, names: &[String], test: &Routine) -> TokenStream {
        let verdict = match verdict {
            Verdict::Legal => "legal",
            Verdict::Unsupported => "unsupported",
            Verdict::Illegal => "illegal",
        };
        let (closure, settings) = self.routine(test, quote!(Ir), |op, settings, body| {
            let strings =
                settings.iter().filter(|setting| setting.kind == Kind::Str).map(|setting| &setting.name);
            let takes = (!settings.is_empty()).then(|| quote!(move));
            quote!(#takes |#op, rw| { #(let #strings = #strings.as_str();)* #body })
        });
        let (always, conditional) = (format_ident!("{verdict}"), format_ident!("{verdict}_if"));
        let statement = match test.steps.is_empty() {
            true => quote!(set.#always(&[#(#names),*]);),
            false => with_settings(&settings, quote!(set.#conditional(&[#(#names),*], #closure);)),
        };
        only_if(enabled(test), statement)
    }

    /// The author's doc comment, the rule's text, and where it is from.
    fn quotation(&self, definition: &Definition) -> TokenStream {
        let (text, (_, column)) =
            (self.sources.text(definition.span), self.sources.position(definition.span));
        let unindent = |line: &str| {
            line[(line.len() - line.trim_start_matches([' ', '\t']).len()).min(column - 1)..].to_owned()
        };
        // A fence longer than any run of backticks in the text cannot be closed by it.
        let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let instance: Vec<_> = definition
            .instance
            .iter()
            .map(|(name, value)| format!("`{name} = {}`", value.escape_debug()))
            .collect();
        let instance =
            if instance.is_empty() { String::new() } else { format!(", with {}", instance.join(", ")) };

        let mut lines = Vec::from_iter((!definition.doc.is_empty()).then(String::new));
        lines.push(format!("{fence}text"));
        lines.extend(text.lines().map(unindent));
        lines.extend([fence, format!("From `{}`{instance}.", self.file)]);
        [&definition.doc, &lines].map(|lines| doc(lines, "")).into_iter().collect()
    }

    fn origin(&self) -> Option<TokenStream> {
        let line = |member: &Member| match member {
            Member::Rule(Rule { definition, .. }) => {
                Some(format!("{}:{}", definition.name, self.sources.position(definition.span).0))
            }
            _ => None,
        };
        let (file, lines) =
            (&self.file, self.pass.members.iter().filter_map(line).collect::<Vec<_>>().join(" "));
        (!lines.is_empty()).then(|| quote!(static ORIGIN: Origin = Origin { file: #file, lines: #lines };))
    }
}

/// Computes the settings that a closure in the statement takes with it.
fn with_settings(settings: &[Setting], statement: TokenStream) -> TokenStream {
    let lets = settings.iter().map(|Setting { name, value, .. }| quote!(let #name = #value;));
    quote!(#(#lets)* #statement)
}
