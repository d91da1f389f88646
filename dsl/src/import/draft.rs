//! The translation of one pattern into a rule.

use super::{
    drr::{Pattern, Result, op_name},
    expr::{Expr, Id, equal, text},
    functions::Functions,
    rule::{Role, Rule, Variables},
};
use crate::{
    ods::records::Records,
    ops::{AttrKind, OpDef, Ops},
};
use std::{collections::HashMap, sync::Arc};
use tblgen::record::Record;

/// A pattern with more ways to match than this is refused.
const MAX_VARIANTS: usize = 32;

/// What a symbol of DRR, or a piece of C++, stands for.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub expr: Expr,
    pub sort: Sort,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Sort {
    Value,
    Values,
    /// The matched op, where that has not exactly one result.
    Root,
    Type,
    /// A type whose `getElementType` gives its real part.
    ComplexType,
    Attr {
        kind: AttrKind,
        is_optional: bool,
    },
    /// The attribute of the constant that is this value.
    Constant(Id),
    /// An attribute that C++ makes. The term is what it holds, and a number has a type.
    Made(AttrKind, Option<Expr>),
    /// No attribute.
    Null,
    /// An enum case, or a list of flags.
    Case,
    Bool,
    Int,
    Ints,
    Float,
    Str,
    /// The uses of the value that the term is.
    Uses,
    /// The op that defines the value that the term is.
    Producer,
    /// The builder, its context or a location.
    Builder,
}

impl Sort {
    pub(super) const ATTR: Self = Self::Attr { kind: AttrKind::Other, is_optional: false };

    pub(super) fn of(self, expr: Expr) -> Term {
        Term { expr, sort: self }
    }
}

/// One of the rules that a pattern becomes. There are several if it can match in ways that one source cannot say.
pub(super) struct Variant {
    /// What tells its name from the pattern's.
    pub suffix: String,
    pub rule: Result<Rule>,
    /// The functions that a person has to write for it.
    pub needs: Vec<String>,
    /// How it differs from the pattern.
    pub remarks: Vec<String>,
}

pub(super) struct Draft<'d, 'r> {
    pub records: &'r Records,
    pub ops: &'d Ops,
    pub functions: &'d mut Functions,
    pub variables: Variables,
    /// The values or the attribute of each symbol. A rule cannot reach all results of an op that it matches.
    symbols: HashMap<String, Vec<Option<Term>>>,
    pub results: Vec<Id>,
    pub guard: Vec<Expr>,
    pub statements: Vec<Expr>,
    pub needs: Vec<String>,
    /// The functions for defaults of attributes, which are needed only if the rule reads those.
    pub default_needs: Vec<String>,
    remarks: Vec<String>,
    /// Each choice that this variant makes, and how many alternatives it has.
    choices: Vec<(usize, usize)>,
    choices_made: usize,
    suffix: String,
}

pub(super) fn variants<'r>(
    records: &'r Records,
    ops: &Ops,
    functions: &mut Functions,
    pattern: &Pattern<'r>,
) -> Vec<Variant> {
    let (mut variants, mut choices) = (Vec::new(), Vec::new());
    loop {
        let mut draft = Draft {
            records,
            ops,
            functions,
            variables: Variables::default(),
            symbols: HashMap::new(),
            results: Vec::new(),
            guard: Vec::new(),
            statements: Vec::new(),
            needs: Vec::new(),
            default_needs: Vec::new(),
            remarks: Vec::new(),
            choices,
            choices_made: 0,
            suffix: String::new(),
        };
        let mut rule = draft.rule(pattern);
        choices = draft.choices;
        let count =
            choices.iter().fold(1, |count: usize, &(_, alternatives)| count.saturating_mul(alternatives));
        if count > MAX_VARIANTS {
            (rule, choices) = (Err(format!("it would take more than {MAX_VARIANTS} rules")), Vec::new());
        }
        variants.push(Variant { suffix: draft.suffix, rule, needs: draft.needs, remarks: draft.remarks });
        while choices.pop_if(|(chosen, alternatives)| *chosen + 1 == *alternatives).is_some() {}
        let Some((chosen, _)) = choices.last_mut() else { return variants };
        *chosen += 1;
    }
}

/// `x` and 1 for `x__1`.
pub(super) fn split_symbol(symbol: &str) -> (&str, Option<usize>) {
    let split = symbol.rsplit_once("__").and_then(|(name, index)| Some((name, Some(index.parse().ok()?))));
    split.unwrap_or((symbol, None))
}

impl<'r> Draft<'_, 'r> {
    fn rule(&mut self, pattern: &Pattern<'r>) -> Result<Rule> {
        let source = self.match_root(&pattern.source)?;
        pattern.constraints.iter().try_for_each(|constraint| self.constrain(constraint))?;
        self.guard = super::expr::conjuncts(std::mem::take(&mut self.guard));
        let replacement = self.replacement(pattern)?;
        let mut rule = Rule {
            variables: std::mem::take(&mut self.variables),
            source,
            results: self.results.clone(),
            guard: std::mem::take(&mut self.guard),
            benefit: pattern.benefit,
            statements: std::mem::take(&mut self.statements),
            replacement,
        };
        if rule.results.iter().any(|&result| rule.uses(result)) {
            return Err("it uses a result of the op that it replaces".to_owned());
        }
        rule.simplify();
        rule.walk(|expr| {
            if let Expr::Call(name, _) = expr
                && self.default_needs.contains(name)
                && !self.needs.contains(name)
            {
                self.needs.push(name.clone());
            }
        });
        Ok(rule)
    }

    /// One of some alternatives. Other variants take the others.
    pub(super) fn choose(&mut self, alternatives: usize, label: impl Fn(usize) -> String) -> usize {
        if self.choices_made == self.choices.len() {
            self.choices.push((0, alternatives));
        }
        let (chosen, _) = self.choices[self.choices_made];
        self.choices_made += 1;
        self.suffix.extend((chosen > 0).then(|| label(chosen)));
        chosen
    }

    pub(super) fn remark(&mut self, remark: &str) {
        if !self.remarks.iter().any(|known| known == remark) {
            self.remarks.push(remark.to_owned());
        }
    }

    pub(super) fn op(&self, record: Record) -> Result<Arc<OpDef>> {
        let name = op_name(record);
        self.ops.get(&name).cloned().ok_or_else(|| format!("rules do not know the op `{name}`"))
    }

    /// A symbol that is bound a second time must stand for the same.
    pub(super) fn bind(&mut self, symbol: Option<&str>, terms: Vec<Option<Term>>) -> Result<()> {
        let Some(symbol) = symbol else { return Ok(()) };
        let Some(known) = self.symbols.get(symbol) else {
            self.symbols.insert(symbol.to_owned(), terms);
            return Ok(());
        };
        let is_attribute = |term: &Term| matches!(term.sort, Sort::Attr { .. } | Sort::Constant(_));
        match (&known[..], &terms[..]) {
            ([Some(first)], [Some(second)])
                if first.sort == second.sort || is_attribute(first) && is_attribute(second) =>
            {
                self.guard.push(equal(first.expr.clone(), second.expr.clone()));
                Ok(())
            }
            _ => Err(format!("`${symbol}` stands for things of different kinds")),
        }
    }

    pub(super) fn is_bound(&self, symbol: &str) -> bool {
        self.symbols.contains_key(symbol)
    }

    pub(super) fn lookup(&self, symbol: Option<&str>) -> Result<Term> {
        let symbol = symbol.ok_or("`$_` stands where something is needed")?;
        let (name, index) = if self.is_bound(symbol) { (symbol, None) } else { split_symbol(symbol) };
        let terms = self.symbols.get(name).ok_or_else(|| format!("`${symbol}` is not bound"))?;
        let unreachable = || format!("a rule cannot reach `${symbol}` from another result of its op");
        if let Some(index) = index.or((terms.len() == 1).then_some(0)) {
            let term = terms.get(index).ok_or_else(|| format!("`${name}` has no result {index}"))?;
            return term.clone().ok_or_else(unreachable);
        }
        let terms: Vec<_> = terms.iter().cloned().collect::<Option<_>>().ok_or_else(unreachable)?;
        if terms.iter().all(|term| self.result_index(term).is_some()) {
            return Ok(Sort::Root.of(text("root")));
        }
        let items = |term: Term| if term.sort == Sort::Values { term.expr.spread() } else { vec![term.expr] };
        Ok(Sort::Values.of(Expr::List(terms.into_iter().flat_map(items).collect())))
    }

    /// Which result of the matched op the term is, if any.
    pub(super) fn result_index(&self, term: &Term) -> Option<usize> {
        let Expr::Var(id) = term.expr else { return None };
        if let Role::Result { index, .. } = self.variables[id].role { Some(index) } else { None }
    }
}
