//! Reading sources, pointing into them, and replacing outputs only once all is well.

use super::{Failure, Result};
use downhaul_driver::{Diagnostic, Diagnostics, Position, tools};
use melior::{Context, ir::Module};
use std::{
    fs,
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// After this many messages, the rest are only counted.
const MAX_MESSAGES: usize = 50;

pub(super) struct Source {
    pub name: String,
    /// For bytecode, a line that says so, which no reader of text accepts.
    pub text: String,
    bytecode: Option<Vec<u8>>,
}

/// The bytes of a file, or of standard input for `-`.
pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if path == "-" { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) };
    read.map_err(|error| Failure::input(format!("cannot read {}: {error}", path.display())))
}

impl Source {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let name = if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = read_bytes(path)?;
        if tools::is_bytecode(&bytes) {
            return Ok(Self { name, text: "<MLIR bytecode>".to_owned(), bytecode: Some(bytes) });
        }
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
            Failure::Input(format!("{name}:{line}: error: the file is not UTF-8 text\n"))
        })?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Self { name, text, bytecode: None })
    }

    pub(super) fn parse<'c>(&self, context: &'c Context) -> Result<Module<'c>> {
        self.parse_part(context, &self.text).map_err(|errors| self.failure(errors))
    }

    /// Parses this part of the text. Bytecode has only one part.
    pub(super) fn parse_part<'c>(
        &self,
        context: &'c Context,
        part: &str,
    ) -> std::result::Result<Module<'c>, Diagnostics> {
        match &self.bytecode {
            Some(bytes) => tools::parse_bytecode(context, bytes, &self.name),
            None => tools::parse(context, part, &self.name),
        }
    }

    pub(super) fn failure(&self, Diagnostics(messages): Diagnostics) -> Failure {
        let mut text = self.render(&messages[..messages.len().min(MAX_MESSAGES)]);
        if messages.len() > MAX_MESSAGES {
            text += &format!("and {} more messages\n", messages.len() - MAX_MESSAGES);
        }
        Failure::Input(text)
    }

    /// Each message and note as `file:line:column: severity: text`, with the line if it is one of this source.
    pub(super) fn render(&self, messages: &[Diagnostic]) -> String {
        let lines: Vec<_> = if messages.is_empty() { Vec::new() } else { self.text.lines().collect() };
        let show = |Diagnostic { severity, position, message, .. }: &Diagnostic, indent: &str| match position
        {
            Some(position) => format!(
                "{position}: {severity}: {message}\n{}",
                self.excerpt(&lines, position).unwrap_or_default()
            ),
            None => format!("{indent}{severity}: {message}\n"),
        };
        let with_notes = |message: &Diagnostic| {
            message
                .notes
                .iter()
                .fold(show(message, &format!("{}: ", self.name)), |text, note| text + &show(note, "  "))
        };
        messages.iter().map(with_notes).collect()
    }

    fn excerpt(&self, lines: &[&str], position: &Position) -> Option<String> {
        let line = lines.get(position.line.checked_sub(1)?).filter(|_| position.file == self.name)?;
        let column = line.floor_char_boundary(position.column.saturating_sub(1));
        Some(downhaul_dsl::excerpt(line, position.line, column..column))
    }
}

pub(super) fn print(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes each file beside its place first, so that a failure leaves all the old ones as they were.
pub(super) fn write_all(outputs: &[(&Path, &[u8])]) -> Result<()> {
    let failure =
        |path: &Path, error: io::Error| Failure::input(format!("cannot write {}: {error}", path.display()));
    let (mut staged, mut streams) = (Vec::new(), Vec::new());
    for &(path, bytes) in outputs {
        match fs::metadata(path) {
            _ if path == "-" => streams.push((path, bytes)),
            Ok(found) if found.is_dir() => return Err(failure(path, ErrorKind::IsADirectory.into())),
            Ok(found) if !found.is_file() => streams.push((path, bytes)),
            existing => {
                let place = path.canonicalize().unwrap_or_else(|_| path.to_owned());
                let permissions =
                    existing.map_or(fs::Permissions::from_mode(0o666), |found| found.permissions());
                let file =
                    tempfile::Builder::new().permissions(permissions).tempfile_in(place.with_file_name("."));
                let file = file.and_then(|mut file| file.write_all(bytes).map(|()| file));
                staged.push((file.map_err(|error| failure(path, error.kind().into()))?, place));
            }
        }
    }
    for (path, bytes) in streams {
        if path == "-" {
            print(bytes)
        } else {
            fs::write(path, bytes).map_err(|error| failure(path, error))
        }?;
    }
    staged.into_iter().try_for_each(|(file, place)| {
        file.persist(&place).map(drop).map_err(|error| failure(&place, error.error))
    })
}
