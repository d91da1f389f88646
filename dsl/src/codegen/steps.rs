//! Steps as Rust statements.

use super::{
    expr::number,
    names::{Names, mark_unused},
    shared::Shared,
};
use crate::typed::{Binder, Body, Build, Expr, Function, Group, Kind, Step, Var, Variable};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use std::collections::{HashMap, HashSet};

/// Writes the body of one Rust function.
pub(super) struct Writer<'w> {
    pub shared: &'w mut Shared,
    pub variables: &'w [Variable],
    /// The type of `rw`; empty in `populate`, which has none.
    pub host: &'w TokenStream,
    /// The frame of the `fn` being written; 0 for a rule.
    pub frame: usize,
    /// The parameter that stands for each closure from outside, and the variables that it is passed.
    pub callbacks: HashMap<*const Group, (Ident, Vec<Var>)>,
    /// The lists that are borrowed.
    pub slices: HashSet<Var>,
    pub pool: Names,
    names: HashMap<Var, Ident>,
}

/// A statement, kept in parts where it may turn out to be the last of a block.
pub(super) enum Statement {
    /// A value for these variables: one, a tuple, or none.
    Define(Vec<Var>, TokenStream),
    Other(TokenStream),
}

pub(super) fn tuple(items: Vec<TokenStream>) -> TokenStream {
    if let [single] = &items[..] { single.clone() } else { quote!((#(#items),*)) }
}

impl<'w> Writer<'w> {
    pub(super) fn new(
        shared: &'w mut Shared,
        variables: &'w [Variable],
        host: &'w TokenStream,
        frame: usize,
    ) -> Self {
        let (pool, (callbacks, slices, names)) = (shared.reserved.clone(), Default::default());
        Self { shared, variables, host, frame, callbacks, slices, pool, names }
    }

    /// Gives the variable a name, unless it has one.
    pub(super) fn name_as(&mut self, var: Var, wish: &str) -> TokenStream {
        let name = self.names.entry(var).or_insert_with(|| self.pool.fresh(wish));
        quote!(#name)
    }

    pub(super) fn variable(&mut self, var: Var) -> TokenStream {
        match &self.variables[var.0] {
            Variable { text: Some((_, text)), .. } if !self.names.contains_key(&var) => quote!(#text),
            Variable { name, .. } => self.name_as(var, name),
        }
    }

    /// Completes a function whose variables this writer has named.
    pub(super) fn finish(self, function: TokenStream) -> TokenStream {
        mark_unused(function, self.names.values().map(Ident::to_string).chain(["rw".to_owned()]))
    }

    pub(super) fn statements(&mut self, steps: &[Step]) -> TokenStream {
        let statements = self.translate(steps);
        self.join(statements)
    }

    fn translate(&mut self, steps: &[Step]) -> Vec<Statement> {
        let mut statements = Vec::new();
        for step in steps {
            match step {
                Step::Callback(group) if group.frame >= self.frame => {
                    statements.extend(self.translate(&group.steps))
                }
                _ => statements.push(self.statement(step)),
            }
            // Variables are named in the order of their definitions.
            step.results().into_iter().for_each(|var| drop(self.variable(var)));
        }
        statements
    }

    fn join(&mut self, statements: Vec<Statement>) -> TokenStream {
        let write = |statement| match statement {
            Statement::Define(vars, value) if vars.is_empty() => quote!(#value;),
            Statement::Define(vars, value) => {
                let pattern = tuple(vars.into_iter().map(|var| self.variable(var)).collect());
                quote!(let #pattern = #value;)
            }
            Statement::Other(code) => code,
        };
        statements.into_iter().flat_map(write).collect()
    }

    /// The steps, and then the outputs as the block's value, in `Ok` if the block is a function's.
    pub(super) fn block(&mut self, steps: &[Step], outputs: &[Expr], fallible: bool) -> TokenStream {
        let mut statements = self.translate(steps);
        let is_output = |last: &mut Statement| match last {
            Statement::Define(vars, value) => {
                vars.iter().map(|&var| Expr::Var(var)).eq(outputs.iter().cloned())
                    && (!vars.is_empty() || fallible && without_question_mark(value).is_some())
            }
            Statement::Other(_) => false,
        };
        let last = statements.pop_if(is_output);
        let before = self.join(statements);
        let value = match last {
            Some(Statement::Define(_, value)) => value,
            _ if outputs.is_empty() && !fallible => return before,
            _ => tuple(outputs.iter().map(|output| self.output(output, steps)).collect()),
        };
        match without_question_mark(&value) {
            _ if !fallible => quote!(#before #value),
            Some(outcome) => quote!(#before #outcome),
            None => quote!(#before Ok(#value)),
        }
    }

    /// A list that the block itself made is moved out rather than copied.
    fn output(&mut self, output: &Expr, steps: &[Step]) -> TokenStream {
        match output {
            Expr::Var(var) if steps.iter().any(|step| step.results().contains(var)) => self.variable(*var),
            _ => self.expr(output),
        }
    }

    fn statement(&mut self, step: &Step) -> Statement {
        match step {
            Step::Let(var, expr) => Statement::Define(vec![*var], self.expr(expr)),
            Step::Check(expr) => Statement::Define(Vec::new(), self.expr(expr)),
            Step::Require(condition, reason) => {
                let condition = self.expr(condition);
                Statement::Define(Vec::new(), quote!(ensure(#condition, #reason)?))
            }
            Step::Unpack(binder, list @ Expr::Call(Function::EitherOrder | Function::ConstantLast, _)) => {
                let (pair, vars) = (self.expr(list), binder.vars.iter().map(|&var| self.variable(var)));
                Statement::Other(quote!(let [#(#vars),*] = #pair;))
            }
            Step::Unpack(Binder { vars, spread: Some(0) }, list) if vars.len() == 1 => {
                Statement::Define(vars.clone(), self.expr(list))
            }
            Step::Unpack(binder, list) => {
                let items = self.iterator(list);
                Statement::Other(self.unpack(binder, items))
            }
            Step::Producer { op, def, value, result, reason } => {
                let (value, name, result) = (self.expr(value), &def.name, number(*result));
                Statement::Define(
                    vec![*op],
                    quote!(rw.producer(#value, #name, #result).ok_or(Mismatch::new(#reason))?),
                )
            }
            Step::Build(build) => self.build(build),
            Step::Constant { result, op, literal, ty, .. } => {
                let literal = self.expr(literal);
                let (method, ty) = match ty {
                    Expr::Call(Function::TypeOf, like) => (quote!(constant_like), self.expr(&like[0])),
                    _ => (quote!(constant), self.expr(ty)),
                };
                Statement::Define(vec![*result], quote!(rw.#method(#op, #literal, #ty)?))
            }
            Step::Region { region, arguments, types, steps } => {
                let types = self.as_ref(types);
                let (parameter, unpack) = match arguments {
                    Binder { vars, .. } if vars.is_empty() => (quote!(_), None),
                    Binder { vars, spread: Some(0) } if vars.len() == 1 => (self.variable(vars[0]), None),
                    _ => (quote!(arguments), Some(self.unpack(arguments, quote!(arguments)))),
                };
                let body = self.block(steps, &[], true);
                Statement::Define(vec![*region], quote!(rw.region(#types, |#parameter| { #unpack #body })?))
            }
            Step::If { results, condition, branches } => {
                let condition = self.expr(condition);
                let [then, otherwise] =
                    branches.each_ref().map(|body| self.block(&body.steps, &body.outputs, false));
                let chained = matches!(syn::parse2(otherwise.clone()), Ok(syn::Expr::If(_)));
                let otherwise = if chained {
                    quote!(else #otherwise)
                } else if otherwise.is_empty() {
                    otherwise
                } else {
                    quote!(else { #otherwise })
                };
                let choice = quote!(if #condition { #then } #otherwise);
                if results.is_empty() {
                    Statement::Other(choice)
                } else {
                    Statement::Define(results.clone(), choice)
                }
            }
            Step::Loop { result, item, list, carried, body } => {
                self.r#loop(*result, *item, list, carried.as_ref(), body)
            }
            Step::Call(group) => Statement::Define(group.outputs.clone(), self.call_outlined(group)),
            Step::Callback(group) => Statement::Define(group.outputs.clone(), self.call_back(group)),
        }
    }

    fn unpack(&mut self, binder: &Binder, items: TokenStream) -> TokenStream {
        let vars: Vec<_> = binder.vars.iter().map(|&var| self.variable(var)).collect();
        let Some(at) = binder.spread else { return quote!(let [#(#vars),*] = exactly(#items)?;) };
        let (before, middle, after) = (&vars[..at], &vars[at], &vars[at + 1..]);
        quote!(let ([#(#before),*], #middle, [#(#after),*]) = around(#items)?;)
    }

    fn r#loop(
        &mut self,
        result: Var,
        item: Var,
        list: &Expr,
        carried: Option<&(Var, Expr)>,
        body: &Body,
    ) -> Statement {
        let (items, result, item) = (self.iterator(list), self.variable(result), self.variable(item));
        let (steps, output) = (self.statements(&body.steps), self.expr(&body.outputs[0]));
        Statement::Other(match carried {
            None => quote! {
                let mut #result = Vec::new();
                for #item in #items { #steps #result.push(#output); }
            },
            Some((so_far, initial)) => {
                let (so_far, initial) = (self.variable(*so_far), self.expr(initial));
                quote! {
                    let mut #result = #initial;
                    for #item in #items { let #so_far = #result; #steps #result = #output; }
                }
            }
        })
    }

    fn build(&mut self, build: &Build) -> Statement {
        let name = &build.def.name;
        let mut code = quote!(rw.op(#name));
        for (name, value) in &build.attributes {
            let value = self.expr(value);
            code.extend(quote!(.attr(#name, #value)));
        }
        code.extend(
            build.other_attributes.as_ref().map(|rest| self.expr(rest)).map(|rest| quote!(.attrs(#rest))),
        );
        for group in &build.operands {
            let values = self.as_ref(group);
            match group {
                _ if build.def.segmented => code.extend(quote!(.segment(#values))),
                Expr::Call(Function::List, none) if none.is_empty() => {}
                _ => code.extend(quote!(.operands(#values))),
            }
        }
        for region in &build.regions {
            let (method, regions) = match region {
                Expr::Call(Function::Concat, list) => (quote!(regions), self.as_ref(&list[0])),
                _ => (quote!(region), self.expr(region)),
            };
            code.extend(quote!(.#method(#regions)));
        }
        let vars: Vec<_> = build.results.iter().map(|&(var, _)| var).collect();
        let end = match &build.results[..] {
            [] if build.declares => quote!(declare()),
            [] => quote!(finish()),
            [(var, types)] if self.variables[var.0].kind != Kind::Value => {
                let types = self.as_ref(types);
                quote!(result_list(#types))
            }
            [(_, ty)] => {
                let ty = self.expr(ty);
                quote!(result(#ty))
            }
            several => {
                let types: Vec<_> = several.iter().map(|(_, ty)| self.expr(ty)).collect();
                let vars = vars.into_iter().map(|var| self.variable(var));
                return Statement::Other(quote!(let [#(#vars),*] = #code.results([#(#types),*])?;));
            }
        };
        Statement::Define(vars, quote!(#code.#end?))
    }
}

/// `call()` of `call()?`, where that is the whole expression.
fn without_question_mark(value: &TokenStream) -> Option<TokenStream> {
    let mut tokens: Vec<_> = value.clone().into_iter().collect();
    tokens.pop_if(|last| matches!(last, TokenTree::Punct(mark) if mark.as_char() == '?'))?;
    let is_chain =
        |token: &TokenTree| !matches!(token, TokenTree::Punct(punct) if !".:?".contains(punct.as_char()));
    tokens.iter().all(is_chain).then(|| tokens.into_iter().collect())
}
