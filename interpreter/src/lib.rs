//! Applies checked rules without compiling them. Each step of the typed form becomes a closure that makes the calls
//! into the driver which generated code would, so both give the same IR and the same messages.

mod build;
mod dialect;
mod expr;
mod lists;
mod machine;
mod methods;
mod pass;
mod settings;
mod steps;
mod translator;

use downhaul_driver::{Pass, PatternSet, dialect::Dialect};
use downhaul_dsl::{Compiled, Error};
use translator::Translator;

pub use downhaul_driver::dynamic::Helper;

/// What the macros would generate as each `PASS` and `DIALECT`, in the order of the rule files.
pub struct Rules {
    /// The passes.
    pub passes: Vec<&'static Pass>,
    /// The dialects that need to be registered.
    pub dialects: Vec<&'static Dialect>,
}

/// Makes valid rules ready to run. Like generated code they are never freed, so load a file once.
///
/// It fails if they call a Rust helper that is not among `helpers`.
pub fn load(compiled: &Compiled, helpers: &[Helper]) -> Result<Rules, Error> {
    let Some(program) = compiled.program() else {
        let first = compiled.messages.iter().find(|message| !message.is_warning);
        return Err(first.expect("invalid rules have an error").clone());
    };
    let mut translator = Translator::new(compiled, helpers);
    Ok(Rules {
        dialects: program
            .dialects
            .iter()
            .map(|dialect| translator.dialect(dialect))
            .collect::<Result<_, _>>()?,
        passes: translator.passes(&program.passes)?,
    })
}

/// Patterns that replace ops by their `meaning`, but for those that call a helper which is not among `helpers`.
#[doc(hidden)]
pub fn meanings(compiled: &Compiled, helpers: &[Helper]) -> PatternSet {
    let (mut translator, mut set) = (Translator::new(compiled, helpers), PatternSet::new());
    let meanings = compiled.program().into_iter().flat_map(|program| &program.meanings);
    meanings.filter_map(|meaning| translator.meaning(meaning).ok()).for_each(|pattern| set.add(pattern));
    set
}
