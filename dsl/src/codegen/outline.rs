//! Turns each call of a `fn` back into a call of a Rust function. Calls whose steps come out the same share one.

use super::{
    doc,
    expr::{parameter_type, rust_type},
    names::{Names, snake},
    steps::{Writer, tuple},
};
use crate::{
    ops::EnumDef,
    rust_names::VALUES,
    typed::{Expr, Group, Kind, Routine, Step, Var},
    visit::{each_expr, each_step},
};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

/// The items that the rules of one module share.
#[derive(Default)]
pub(super) struct Shared {
    /// Names that no variable may take.
    pub reserved: Names,
    enums: BTreeMap<String, Rc<EnumDef>>,
    functions: BTreeMap<String, TokenStream>,
    /// The function with this wished-for name and this code.
    known: HashMap<(String, String), Ident>,
}

impl Shared {
    pub(super) fn new<'r>(routines: impl IntoIterator<Item = &'r Routine>) -> Self {
        let mut shared = Self::default();
        VALUES.into_iter().for_each(|name| shared.reserved.reserve(name));
        for routine in routines {
            each_step(&routine.steps, &mut |step| {
                if let Step::Call(group) = step {
                    shared.reserved.reserve(&snake(&group.name));
                }
            });
        }
        shared
    }

    pub(super) fn enumeration(&mut self, definition: &Rc<EnumDef>) -> Ident {
        let name = snake(&definition.name).to_uppercase();
        self.enums.entry(name.clone()).or_insert_with(|| definition.clone());
        format_ident!("{name}")
    }

    /// The name of a function with this code after its name, which is added if it is new.
    pub(super) fn function(&mut self, wish: &str, doc: TokenStream, code: TokenStream) -> Ident {
        let (base, functions) = (snake(wish), &mut self.functions);
        let add = || {
            // Variants end in `_v2`, to stay apart from variables, which are numbered `_2`.
            let variants =
                (1..).map(|number| if number == 1 { base.clone() } else { format!("{base}_v{number}") });
            let mut free =
                variants.filter(|name| !functions.contains_key(name) && !VALUES.contains(&name.as_str()));
            let name = format_ident!("{}", free.next().expect("the variants never end"));
            functions.insert(name.to_string(), quote!(#doc fn #name #code));
            name
        };
        self.known.entry((snake(wish), code.to_string())).or_insert_with(add).clone()
    }

    /// Sorted by name, so that their order does not depend on the rules.
    pub(super) fn items(self) -> impl Iterator<Item = TokenStream> {
        let enumeration = |(name, definition): (String, Rc<EnumDef>)| {
            let (name, EnumDef { spelling, flags, cases, .. }) = (format_ident!("{name}"), &*definition);
            let cases = cases
                .iter()
                .map(|(case, value)| (case, Literal::u64_unsuffixed(*value)))
                .map(|(case, value)| quote!((#case, #value)));
            quote!(static #name: Enum = Enum { spelling: #spelling, flags: #flags, cases: &[#(#cases),*] };)
        };
        self.functions.into_values().chain(self.enums.into_iter().map(enumeration))
    }
}

/// The variables and foreign closures in the steps of one call.
#[derive(Default)]
struct Survey<'s> {
    defined: BTreeSet<Var>,
    used: BTreeSet<Var>,
    callbacks: Vec<&'s Group>,
}

impl<'s> Survey<'s> {
    fn add(&mut self, steps: &'s [Step], frame: usize) {
        for step in steps {
            self.defined.extend(step.results().into_iter().chain(step.arguments()));
            match step {
                Step::Callback(group) if group.frame < frame => self.callbacks.push(group),
                _ => {
                    let (inputs, nested) = step.parts();
                    for expr in inputs.into_iter().chain(nested.iter().flat_map(|(_, outputs)| *outputs)) {
                        expr.vars(&mut |var| self.used.extend([var]));
                    }
                    nested.into_iter().for_each(|(steps, _)| self.add(steps, frame));
                }
            }
        }
    }

    /// What the closure needs from inside the call.
    fn inputs_of(&self, callback: &Group) -> Vec<Var> {
        let mut inputs = BTreeSet::new();
        each_expr(&callback.steps, &mut |expr| expr.vars(&mut |var| inputs.extend([var])));
        in_declared_order(
            inputs.into_iter().filter(|var| self.defined.contains(var) && !callback.outputs.contains(var)),
            callback,
        )
    }
}

fn in_declared_order(vars: impl Iterator<Item = Var>, group: &Group) -> Vec<Var> {
    let mut vars: Vec<_> = vars.collect();
    vars.sort_by_key(|var| {
        group.parameters.iter().position(|(parameter, _)| parameter == var).unwrap_or(usize::MAX)
    });
    vars
}

impl Writer<'_> {
    /// Names a variable as the `fn` or closure does, and borrows it if it is a list.
    fn parameter(&mut self, var: Var, of: &Group) -> TokenStream {
        let variable = &self.variables[var.0];
        if matches!(variable.kind, Kind::List(_)) {
            self.slices.insert(var);
        }
        let declared = of.parameters.iter().find(|(parameter, _)| *parameter == var);
        self.name_as(var, declared.map_or(&variable.name, |(_, name)| name))
    }

    fn pass(&mut self, vars: &[Var]) -> Vec<TokenStream> {
        vars.iter().map(|&var| self.argument(&Expr::Var(var), &self.variables[var.0].kind)).collect()
    }

    pub(super) fn call_outlined(&mut self, call: &Group) -> TokenStream {
        let mut survey = Survey::default();
        survey.add(&call.steps, call.frame);
        let variables = self.variables;
        let comes_from_outside = |var: &Var| {
            !survey.defined.contains(var)
                && variables[var.0].text.as_ref().is_none_or(|&(frame, _)| frame <= call.frame)
        };
        let inputs = in_declared_order(survey.used.iter().copied().filter(comes_from_outside), call);
        let callbacks: Vec<_> =
            survey.callbacks.iter().map(|&callback| (callback, survey.inputs_of(callback))).collect();

        let name = self.outline(call, &inputs, &callbacks);
        let mut arguments = self.pass(&inputs);
        for (callback, inputs) in &callbacks {
            let parameters: Vec<_> = inputs.iter().map(|&var| self.parameter(var, callback)).collect();
            arguments.push(match self.callbacks.get(&std::ptr::from_ref(*callback)) {
                Some((own, passed)) if passed == inputs => quote!(#own),
                _ => {
                    let outputs: Vec<_> = callback.outputs.iter().copied().map(Expr::Var).collect();
                    let body = match self.callbacks.contains_key(&std::ptr::from_ref(*callback)) {
                        true => self.invocation(callback),
                        false => self.block(&callback.steps, &outputs, true),
                    };
                    quote!(|#(#parameters),*| { #body })
                }
            });
        }
        quote!(#name(rw #(, #arguments)*)?)
    }

    fn outline(&mut self, call: &Group, inputs: &[Var], callbacks: &[(&Group, Vec<Var>)]) -> Ident {
        let (variables, host) = (self.variables, self.host);
        let results =
            |vars: &[Var]| tuple(vars.iter().map(|var| rust_type(&variables[var.0].kind)).collect());
        let mut writer = Writer::new(self.shared, variables, host, call.frame);
        let mut parameters = Vec::new();
        for &var in inputs {
            let (name, ty) = (writer.parameter(var, call), parameter_type(&variables[var.0].kind));
            parameters.push(quote!(#name: #ty));
        }
        for (callback, passed) in callbacks {
            let (name, result) = (writer.pool.fresh(&callback.name), results(&callback.outputs));
            let types = passed.iter().map(|var| parameter_type(&variables[var.0].kind));
            parameters.push(quote!(#name: impl Fn(#(#types),*) -> Outcome<#result>));
            writer.callbacks.insert(*callback, (name, passed.clone()));
        }
        let outputs: Vec<_> = call.outputs.iter().copied().map(Expr::Var).collect();
        let (body, result) = (writer.block(&call.steps, &outputs, true), results(&call.outputs));
        let code =
            writer.finish(quote!(<'r>(rw: &#host<'r> #(, #parameters)*) -> Outcome<#result> { #body }));
        let mut attributes = doc(&call.doc, "");
        attributes.extend((parameters.len() > 6).then(|| quote!(#[allow(clippy::too_many_arguments)])));
        self.shared.function(&call.name, attributes, code)
    }

    /// A call of the parameter that stands for a closure from outside.
    pub(super) fn call_back(&mut self, callback: &Group) -> TokenStream {
        let invocation = self.invocation(callback);
        quote!(#invocation?)
    }

    fn invocation(&mut self, callback: &Group) -> TokenStream {
        let (name, passed) = self.callbacks[&std::ptr::from_ref(callback)].clone();
        let arguments = self.pass(&passed);
        quote!(#name(#(#arguments),*))
    }
}
