//! `--rules`: rule files that are checked, proved and interpreted.

use super::{Failure, Result, files::Source, passes::Request, print_error, rules::compile};
use crate::Tool;
use clap::Args;
use downhaul_driver::{Target, tools};
use downhaul_dsl::{
    Compiled,
    typed::{Member, flag},
};
use downhaul_interpreter::Rules;
use melior::{Context, ir::Module};
use std::path::{Path, PathBuf};

/// The rules of a file, which have passed the checks that the macros run.
pub(super) fn load(path: &Path) -> Result<(Compiled, Rules)> {
    let (compiled, rules) = load_unproved(path)?;
    let messages = downhaul_prover::messages(&compiled);
    let text: String = messages.iter().map(|message| message.render(&compiled.sources)).collect();
    if messages.iter().any(|message| !message.is_warning) {
        return Err(Failure::Input(text));
    }
    print_error(&text);
    Ok((compiled, rules))
}

pub(super) fn load_unproved(path: &Path) -> Result<(Compiled, Rules)> {
    let compiled = compile(path)?;
    let rules = downhaul_interpreter::load(&compiled, downhaul_patterns::HELPERS);
    let rules = rules.map_err(|error| Failure::Input(error.render(&compiled.sources)))?;
    Ok((compiled, rules))
}

#[derive(Args)]
pub(super) struct RuleFiles {
    /// Checks and proves a rule file, and adds its passes and dialects. It can be given several times.
    #[arg(long, value_name = "RULES")]
    rules: Vec<PathBuf>,
}

impl RuleFiles {
    /// The tool with the files' passes and dialects, and the passes that run where the command line names none.
    pub(super) fn extend(&self, tool: &Tool) -> Result<(Tool, Vec<Request>)> {
        let (mut tool, mut defaults) = (tool.clone(), Vec::new());
        for path in &self.rules {
            let (compiled, rules) = load(path)?;
            tool = rules.dialects.into_iter().fold(tool, Tool::dialect);
            tool = rules.passes.into_iter().fold(tool, Tool::replace_pass);
            defaults.extend(outermost_passes(&compiled).map(Request::plain));
        }
        Ok((tool, defaults))
    }

    /// What `compile` and `run` do before the pipeline.
    pub(super) fn prelude(&self, tool: &Tool, flags: &[Request], target: &Target) -> Result<Prelude> {
        let (tool, defaults) = self.extend(tool)?;
        let context = tool.context();
        context.enable_multi_threading(false);
        let requests = if flags.is_empty() { defaults } else { flags.to_vec() };
        Ok(Prelude { tool, context, requests, target: target.clone() })
    }
}

/// The flags of the passes that the file itself defines, and that no other pass uses.
fn outermost_passes(compiled: &Compiled) -> impl Iterator<Item = String> {
    let passes = compiled.program().map_or(&[][..], |program| &program.passes);
    let is_used = |index: usize| {
        passes
            .iter()
            .flat_map(|pass| &pass.members)
            .any(|member| matches!(member, Member::Use(it) if it.index == index))
    };
    let own = passes.iter().enumerate().filter(move |(index, pass)| pass.span.file == 0 && !is_used(*index));
    own.map(|(_, pass)| flag(&pass.name))
}

/// The passes that run before a pipeline, and a context that has their dialects.
pub(super) struct Prelude {
    tool: Tool,
    pub context: Context,
    requests: Vec<Request>,
    target: Target,
}

impl Prelude {
    pub(super) fn apply(&self, module: &mut Module, source: &Source) -> Result<()> {
        let known = self.tool.all_passes();
        for request in &self.requests {
            let stage = request.prepare(&known, &self.target, false, &self.context)?;
            let remarks = stage.run(module).map_err(|errors| source.failure(errors))?;
            print_error(&source.render(&remarks));
            tools::verify(module).map_err(|errors| source.failure(errors))?;
        }
        Ok(())
    }
}
