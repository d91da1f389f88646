//! Turns each call of a `fn` back into a call of a Rust function. Calls whose steps come out the same share one.

use super::{
    doc,
    expr::{parameter_type, rust_type},
    steps::{Writer, tuple},
};
use crate::{
    typed::{Expr, Group, Kind, Step, Var},
    visit::each_expr,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeSet;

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
