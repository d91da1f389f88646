//! `map`, `filter` and `fold` over lists of unknown length, as Rust.

use super::{
    expr::{empty_list, is_empty_list},
    lines::Statement,
    locals::Wish,
    writer::Writer,
};
use crate::typed::{Body, Expr, Function, Kind, Var};
use quote::quote;

/// The test of a fold that only keeps the items that pass it, which is what `filter` becomes.
fn filter_test<'b>(item: Var, (so_far, initial): &(Var, Expr), body: &'b Body) -> Option<&'b Expr> {
    let longer =
        Expr::call(Function::Concat, [Expr::Var(*so_far), Expr::call(Function::List, [Expr::Var(item)])]);
    let Expr::Call(Function::IfElse, parts) = &body.outputs[0] else { return None };
    let mut is_read = parts[0].any(|part| *part == Expr::Var(*so_far));
    crate::visit::each_expr(&body.steps, &mut |expr| is_read |= expr.any(|part| *part == Expr::Var(*so_far)));
    (!is_read && *initial == Expr::call(Function::List, []) && parts[1..] == [longer, Expr::Var(*so_far)])
        .then(|| &parts[0])
}

impl Writer<'_, '_> {
    pub(super) fn r#loop(
        &mut self,
        result: Var,
        item: Var,
        list: &Expr,
        carried: Option<&(Var, Expr)>,
        body: &Body,
    ) -> Statement {
        let (items, each, total) = (self.iterator(list), self.variable(item), self.variable(result));
        let is_plain = !matches!(self.variables[item.0].kind, Kind::List(_));
        if let Some(test) = carried.and_then(|carried| filter_test(item, carried, body)).filter(|_| is_plain)
        {
            let test = self.closure(each, &body.steps, std::slice::from_ref(test));
            return self.define(&[result], quote!(try_filter(#items, #test)?));
        }
        let Some((so_far, initial)) = carried else {
            if let Expr::Var(output) = body.outputs[0] {
                self.wish_for(result, [format!("{}_list", self.variables[output.0].name)]);
            }
            let (statements, output) =
                self.indented(|this| (this.translate(&body.steps), this.expr(&body.outputs[0])));
            let push = self.indented(|this| this.join(statements, quote!(#total.push(#output);)));
            let tokens = Vec::from_iter(push.clone());
            // A body that is only the call of `push` has five tokens, of which the fourth is its argument.
            if let [_, _, _, proc_macro2::TokenTree::Group(argument), _] = &tokens[..] {
                let value = super::steps::outcome_of(argument.stream());
                let short = quote!(try_map(#items, |#each| #value)?);
                if self.fits(&short) {
                    return self.define(&[result], short);
                }
            }
            return Statement::Other(quote!(let mut #total = Vec::new(); for #each in #items { #push }));
        };
        self.aliases.insert(*so_far, result);
        if let (Wish::Temporary(wishes), true) =
            (&mut self.locals.wishes[result.0], self.variables[so_far.0].named)
        {
            wishes.insert(0, self.variables[so_far.0].name.clone());
            self.keep_name(result);
        }
        self.give_role(initial, "fold", "initial");
        let initial = match is_empty_list(initial) {
            true => empty_list(&self.variables[result.0].kind, self.unit),
            false => self.expr(initial),
        };
        if body.outputs[0] == Expr::Var(*so_far) {
            let round = self.indented(|this| this.block(&body.steps, &[], false));
            return Statement::Other(quote!(let #total = #initial; for #each in #items { #round }));
        }
        if self.variables[result.0].is_unused {
            self.locals.wishes[result.0] = Wish::Unread(self.variables[result.0].name.clone());
        }
        let round = self.indented(|this| {
            let mut statements = this.translate(&body.steps);
            let last =
                if let Expr::Var(var) = body.outputs[0] { vec![this.local_of(var)] } else { Vec::new() };
            let output = match statements.pop_if(
                |it| matches!(it, Statement::Define(locals, _) if !last.is_empty() && *locals == last),
            ) {
                Some(Statement::Define(_, value)) => value,
                _ => this.expr(&body.outputs[0]),
            };
            this.join(statements, quote!(#total = #output;))
        });
        Statement::Other(quote!(let mut #total = #initial; for #each in #items { #round }))
    }
}
