//! The step that builds an op.

use crate::{
    machine::{Action, action},
    translator::{Translated, Translator, intern},
};
use downhaul_dsl::typed::{Build, Expr, Function, Kind, Variable};

impl Translator<'_> {
    pub(crate) fn build(&mut self, build: &Build, variables: &[Variable]) -> Translated<Action> {
        let (name, is_segmented, declares) = (intern(&build.def.name), build.def.segmented, build.declares);
        let attribute = |(name, value): &(String, Expr)| Ok((intern(name), self.expr(value)?));
        let attributes = build.attributes.iter().map(attribute).collect::<Translated<Vec<_>>>()?;
        let others = build.other_attributes.as_ref().map(|others| self.expr(others)).transpose()?;
        let groups = build.operands.iter().map(|group| self.items(group)).collect::<Translated<Vec<_>>>()?;
        let as_list = |region: &Expr| match region {
            Expr::Call(Function::Concat, _) => self.items(region),
            _ => self.items(&Expr::Call(Function::List, vec![region.clone()])),
        };
        let regions = build.regions.iter().map(as_list).collect::<Translated<Vec<_>>>()?;
        let (results, mut types): (Vec<_>, Vec<_>) = build.results.iter().cloned().unzip();
        let gives_list = matches!(results[..], [var] if variables[var.0].kind != Kind::Value);
        let types =
            self.items(&if gives_list { types.remove(0) } else { Expr::Call(Function::List, types) })?;

        Ok(action(move |m| {
            let mut op = m.rw().op(name);
            for (name, value) in &attributes {
                op = op.attr(name, value(m)?.get());
            }
            if let Some(others) = &others {
                op = op.attrs(others(m)?.get());
            }
            for group in &groups {
                op = if is_segmented { op.segment(group.plain(m)?) } else { op.operands(group.plain(m)?) };
            }
            for list in &regions {
                op = op.regions(list.plain(m)?);
            }
            let types = types.plain(m)?;
            match results[..] {
                [] if declares => op.declare(),
                [list] if gives_list => op.result_list(types).map(|values| m.set(list, values)),
                [only] => op.result(types[0]).map(|value| m.set(only, value)),
                _ => op
                    .result_list(types)
                    .map(|values| results.iter().zip(values).for_each(|(&var, value)| m.set(var, value))),
            }
        }))
    }
}
