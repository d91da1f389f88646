//! `downhaul opt`.

use super::{
    Common, Failure, Result, expected,
    files::{self, Source},
    passes::{self, Request, Stage},
    print_error,
    timing::Timing,
};
use crate::Tool;
use clap::Args;
use downhaul_driver::{Diagnostic, Diagnostics, tools};

use melior::Context;
use std::path::PathBuf;

const SEPARATOR: &str = "// -----";

#[derive(Args)]
#[command(override_usage = "downhaul opt [OPTIONS] [FILE] [--PASS[=\"option option=value\"]]...")]
pub(super) struct Opt {
    /// An MLIR file, or - for standard input.
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the result.
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The passes as one text, such as 'builtin.module(func.func(arith-expand{ignore-signed-zeros},cse))'.
    #[arg(long, short, value_name = "PIPELINE")]
    pass_pipeline: Option<String>,
    /// Lists Downhaul's passes with their options, and MLIR's.
    #[arg(long)]
    list_passes: bool,
    /// Shows which rule fired on each op, or why none did.
    #[arg(long)]
    trace: bool,
    /// Treats each part between `// -----` lines as a file of its own.
    #[arg(long)]
    split_input_file: bool,
    /// Succeeds if the messages are those that `expected-error {{…}}` comments announce.
    #[arg(long)]
    verify_diagnostics: bool,
    /// Accepts ops of dialects that are not known.
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Prints ops in generic form.
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Prints locations.
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Prints the IR after each pass, on standard error.
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    #[command(flatten)]
    pub common: Common,
}

impl Opt {
    pub(super) fn execute(&self, tool: &Tool, flags: &[Request]) -> Result<()> {
        let known = tool.all_passes();
        if self.list_passes {
            return files::print(passes::list(&known).as_bytes());
        }
        let pipeline = self.pass_pipeline.as_deref().map(passes::parse_pipeline).transpose()?;
        if pipeline.is_some() && !flags.is_empty() {
            return Err(Failure::usage("passes are given either as flags or with --pass-pipeline"));
        }
        let (machine, context) = (self.common.machine()?, tool.context());
        if self.common.threads() == 1 {
            context.enable_multi_threading(false);
        }
        context.set_allow_unregistered_dialects(self.allow_unregistered_dialect);
        let requests = pipeline.as_deref().unwrap_or(flags).iter();
        let stages: Vec<_> = requests
            .map(|pass| pass.prepare(&known, machine.target(), self.trace, &context))
            .collect::<Result<_>>()?;

        let (source, mut timing) = (Source::read(&self.file)?, Timing::default());
        let (mut outputs, mut messages, mut failed) = (Vec::new(), Vec::new(), false);
        for (lines_before, part) in self.parts(&source.text) {
            let first = messages.len();
            let outcome = self.convert(&context, (&source, part), &stages, &mut timing, &mut messages);
            failed |= outcome.is_err();
            outputs.push(outcome.map_err(|Diagnostics(errors)| messages.extend(errors)).unwrap_or_default());
            messages[first..].iter_mut().for_each(|message| move_down(message, &source.name, lines_before));
        }
        if self.verify_diagnostics {
            messages = expected::unmet(&source, messages);
            failed = !messages.is_empty();
        }
        if failed {
            return Err(source.failure(Diagnostics(messages)));
        }
        print_error(&source.render(&messages));
        timing.measure("print", || {
            // Appending to the first part saves a copy of it.
            let text =
                outputs.into_iter().reduce(|text, part| text + SEPARATOR + "\n" + &part).unwrap_or_default();
            files::write_all(&[(&self.output, text.as_bytes())])
        })?;
        timing.report_if(self.common.timing);
        Ok(())
    }

    /// Each part of the text, after the number of lines before it.
    fn parts<'t>(&self, text: &'t str) -> Vec<(usize, &'t str)> {
        let (mut parts, mut start, mut end) = (Vec::new(), (0, 0), 0);
        for (number, line) in text.split_inclusive('\n').enumerate().take_while(|_| self.split_input_file) {
            if line.trim() == SEPARATOR {
                parts.push((start.0, &text[start.1..end]));
                start = (number + 1, end + line.len());
            }
            end += line.len();
        }
        parts.push((start.0, &text[start.1..]));
        parts
    }

    fn convert(
        &self,
        context: &Context,
        (source, part): (&Source, &str),
        stages: &[Stage],
        timing: &mut Timing,
        remarks: &mut Vec<Diagnostic>,
    ) -> std::result::Result<String, Diagnostics> {
        let mut module = timing.measure("parse", || source.parse_part(context, part))?;
        let (generic, locations) = (self.mlir_print_op_generic, self.mlir_print_debuginfo);
        timing.measure("verify", || ());
        for (number, stage) in stages.iter().enumerate() {
            // The parser has verified what the first stage gets.
            if number > 0 {
                timing.measure("verify", || tools::verify(&module))?;
            }
            remarks.extend(timing.measure(stage.name(), || stage.run(&mut module))?);
            if self.mlir_print_ir_after_all {
                let text = tools::print(&module, generic, locations);
                print_error(&format!("// -----// IR Dump After {} //----- //\n{text}\n", stage.name()));
            }
        }
        let verified = timing.measure("verify", || tools::verify(&module))?;
        Ok(timing.measure("print", || verified.print(generic, locations) + "\n"))
    }
}

/// Makes the positions in a part of the file count from the file's start.
fn move_down(message: &mut Diagnostic, file: &str, lines: usize) {
    if let Some(position) = message.position.as_mut().filter(|position| position.file == file) {
        position.line += lines;
    }
    message.notes.iter_mut().for_each(|note| move_down(note, file, lines));
}
