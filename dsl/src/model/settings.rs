//! Options and facts about the target.

use super::{Flow, Frame, Path, Stop, Val};
use crate::{
    ops::EnumDef,
    typed::{Expr, Kind, TARGETS},
};
use std::sync::Arc;

fn enumeration(cases: impl IntoIterator<Item = impl Into<String>>) -> Arc<EnumDef> {
    let cases = cases.into_iter().map(Into::into).zip(0..).collect();
    Arc::new(EnumDef { name: String::new(), spelling: String::new(), flags: false, cases })
}

impl<'p> Path<'p> {
    /// An option or a fact about the target, which is open until it is asked about.
    pub(super) fn setting(&mut self, name: &str, kind: &Kind) -> Val {
        if let Some((_, known)) = self.settings.iter().find(|(known, _)| known == name) {
            return known.clone();
        }
        let open = match kind {
            Kind::Target => self.any_case(&enumeration(TARGETS), false),
            Kind::Choice(choice) => self.any_case(&enumeration(&choice.cases), false),
            Kind::Int => self.integer_option(),
            // Two symbols could be compared only by an opaque test.
            Kind::Bool if self.follows_numbers() => Val::Bool(self.fork()),
            _ => self.symbol(false, false),
        };
        self.settings.push((name.to_owned(), open.clone()));
        open
    }

    pub(crate) fn option(&mut self, context: usize, name: &str, kind: &Kind) -> Flow<'p, Val> {
        if context == 0 {
            return Ok(self.setting(name, kind));
        }
        let used = &self.plan.contexts[context];
        let set = used.settings.iter().map(|(option, value)| (option, value));
        let defaults = used.pass.options.iter().map(|option| (option, &option.default));
        let (_, value) = set
            .chain(defaults)
            .find(|(option, _)| option.name == name)
            .ok_or(Stop::Mismatch("the option has a mistake"))?;
        self.eval(&mut Frame::without_variables(used.user), value)
    }

    /// Fixes the target, and the pass's own options as a command line with presets and flags gives them.
    pub(crate) fn set_up(&mut self, target: &str, options: &str) {
        let (pass, words) = (self.plan.pass(), options.replace('-', "_"));
        let is_given = |word: &str| words.split(' ').any(|given| given == word);
        let presets = pass.presets.iter().filter(|preset| is_given(&format!("preset={}", preset.name)));
        for option in &pass.options {
            let set =
                presets.clone().flat_map(|preset| &preset.settings).find(|(set, _)| set.name == option.name);
            if let Expr::Const(constant) = set.map_or(&option.default, |(_, value)| value) {
                let value = if is_given(&option.name) { Val::Bool(true) } else { self.constant(constant) };
                self.settings.push((option.name.clone(), value));
            }
        }
        self.settings.push(("target".to_owned(), Val::Text(target.into())));
    }
}
