//! `import`: DRR patterns to rules.

use super::{
    Failure, Result,
    files::{self, read_bytes},
    print_error,
};
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub(super) struct Import {
    /// A TableGen file with DRR patterns, or - for standard input.
    file: PathBuf,
    /// Looks for included files in this folder too. It can be given several times.
    #[arg(short = 'I', value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where to write the rules.
    #[arg(short, value_name = "RULES", default_value = "-")]
    output: PathBuf,
}

impl Import {
    pub(super) fn execute(&self) -> Result<()> {
        let place = |path: &Path| path.canonicalize().ok().filter(|_| path != "-");
        if place(&self.output).is_some_and(|output| Some(output) == place(&self.file)) {
            return Err(Failure::usage("the rules would replace the file that they come from"));
        } else if self.output.extension().is_some_and(|extension| extension == "td") && self.output.exists() {
            return Err(Failure::usage("the rules would replace a TableGen file"));
        }
        let bytes = read_bytes(&self.file)?;
        let is_stream =
            self.output == Path::new("-") || self.output.metadata().is_ok_and(|found| !found.is_file());
        let destination = (!is_stream).then(|| self.output.with_file_name("."));
        let name = if self.file == Path::new("-") { Path::new("<stdin>") } else { &self.file };
        let imported = downhaul_dsl::import::import(
            name,
            &String::from_utf8_lossy(&bytes),
            &self.folders,
            destination.as_deref(),
        );
        let messages: String =
            imported.messages.iter().map(|message| message.render(&imported.sources)).collect();
        let Some(rules) = imported.rules else { return Err(Failure::Input(messages)) };
        files::write_all(&[(&self.output, rules.as_bytes())])?;
        if imported.unfinished > 0 {
            let (unfinished, all) = (imported.unfinished, imported.patterns);
            print_error(&format!("{messages}left as comments: {unfinished} of {all} patterns\n"));
        }
        Ok(())
    }
}
