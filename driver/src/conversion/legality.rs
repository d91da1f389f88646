//! Which ops may remain.

use crate::{Ir, Op, Outcome};

type Test = Box<dyn for<'r> Fn(Op<'r>, &Ir<'r>) -> Outcome<bool> + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Legal,
    Unsupported,
    Illegal,
}

pub(super) struct Statement {
    names: Vec<&'static str>,
    verdict: Verdict,
    test: Test,
}

#[derive(Default)]
pub(super) struct Legality(Vec<Statement>);

/// The statements about one kind of op, the one that counts most first.
pub(super) struct Statements<'s>(Vec<&'s Statement>);

impl Legality {
    pub(super) fn add(&mut self, names: &[&'static str], verdict: Verdict, test: Test) {
        self.0.push(Statement { names: names.to_vec(), verdict, test });
    }

    pub(super) fn keep_only_legal(&mut self) {
        self.0.retain(|statement| statement.verdict == Verdict::Legal);
    }

    pub(super) fn about(&self, op: &str) -> Statements<'_> {
        let dialect = op.split('.').next().unwrap_or(op);
        let mut found = Vec::new();
        for scope in [op, dialect, "*"] {
            for verdict in [Verdict::Legal, Verdict::Unsupported, Verdict::Illegal] {
                found.extend(
                    self.0.iter().filter(|entry| entry.verdict == verdict && entry.names.contains(&scope)),
                );
            }
        }
        Statements(found)
    }
}

impl Statements<'_> {
    pub(super) fn any(&self, legal: bool) -> bool {
        self.0.iter().any(|statement| (statement.verdict == Verdict::Legal) == legal)
    }

    /// `None` if nothing is said about this op.
    pub(super) fn verdict<'r>(&self, op: Op<'r>, ir: &Ir<'r>) -> Option<Verdict> {
        self.0
            .iter()
            .find(|statement| (statement.test)(op, ir) == Ok(true))
            .map(|statement| statement.verdict)
    }
}
