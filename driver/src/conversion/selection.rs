//! Sets with only some of their rules, so that one rule can be tested apart from the others.

use super::PatternSet;
use crate::Rule;
use std::{cell::RefCell, path::Path};

thread_local! {
    static LEFT_OUT: RefCell<Option<RuleName>> = const { RefCell::new(None) };
}

/// Tells a rule from all others, whether it is compiled or interpreted.
#[doc(hidden)]
#[derive(Clone)]
pub struct RuleName {
    pub name: String,
    pub root: String,
    pub file: String,
    pub line: usize,
}

impl RuleName {
    /// Whether it names this rule.
    pub fn is(&self, rule: &Rule) -> bool {
        let file = |path| Path::new(path).file_name();
        rule.name == self.name
            && rule.root == self.root
            && rule.origin.is_some_and(|origin| file(origin.file) == file(&self.file))
            && rule.to_string().ends_with(&format!(":{})", self.line))
    }

    /// Runs `action`. No set that it populates on this thread gets the rule.
    pub fn leave_out<T>(&self, action: impl FnOnce() -> T) -> T {
        struct Restore(Option<RuleName>);
        impl Drop for Restore {
            fn drop(&mut self) {
                LEFT_OUT.set(self.0.take());
            }
        }
        let _outer = Restore(LEFT_OUT.replace(Some(self.clone())));
        action()
    }
}

pub(super) fn is_left_out(rule: &Rule) -> bool {
    LEFT_OUT.with_borrow(|left_out| left_out.as_ref().is_some_and(|name| name.is(rule)))
}

impl Rule {
    /// The name of the ops that it rewrites.
    #[doc(hidden)]
    pub fn root(&self) -> &'static str {
        self.root
    }
}

impl PatternSet {
    /// Its enabled rules.
    #[doc(hidden)]
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.patterns.iter().map(|(rule, _)| rule)
    }

    /// Keeps the type rules, and the rules that pass the test. No op is illegal any more.
    #[doc(hidden)]
    pub fn keep_only(&mut self, test: impl Fn(&Rule) -> bool) {
        self.patterns.retain(|(rule, _)| test(rule));
        self.disabled.clear();
        self.legality.keep_only_legal();
    }
}
