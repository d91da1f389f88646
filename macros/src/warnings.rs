//! Warnings. Stable Rust gives a macro no way to issue one, so they are written to rustc's standard error in rustc's
//! own format. Cargo shows and replays them with the others, and editors place them in the rule file.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use downhaul_dsl::{Error, Sources, Span};
use serde_json::{Value, json};
use std::{env, fs, io::Write, iter::once};
use syn::{Token, punctuated::Punctuated};

/// What is to become of a warning.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum LintLevel {
    Allow,
    Warn,
    Deny,
}

impl LintLevel {
    /// The level of the lint group `warnings`, as rustc's flags and the attributes of the crate's root set it.
    pub(crate) fn of_warnings() -> Self {
        let clippy = env::var("CLIPPY_ARGS").unwrap_or_default();
        let arguments =
            Vec::from_iter(arguments().chain(clippy.split("__CLIPPY_HACKERY__").map(str::to_owned)));
        let words =
            Vec::from_iter(arguments.iter().flat_map(|argument| match argument.split_at_checked(2) {
                Some((flag @ ("-A" | "-W" | "-D" | "-F"), lint @ "warnings")) => vec![flag, lint],
                _ => argument.splitn(2, '=').collect(),
            }));
        let mut in_flags =
            words.windows(2).filter(|pair| pair[1] == "warnings").filter_map(|pair| Self::named(pair[0]));
        let root = arguments.iter().find(|argument| argument.ends_with(".rs"));
        let level =
            root.and_then(|root| Self::in_attributes(root)).or(in_flags.next_back()).unwrap_or(Self::Warn);
        let cap =
            words.windows(2).find(|pair| pair[0] == "--cap-lints").and_then(|pair| Self::named(pair[1]));
        cap.filter(|&cap| cap < level).unwrap_or(level)
    }

    fn named(name: &str) -> Option<Self> {
        match name.trim_start_matches('-') {
            "A" | "allow" => Some(Self::Allow),
            "W" | "warn" => Some(Self::Warn),
            "D" | "deny" | "F" | "forbid" => Some(Self::Deny),
            _ => None,
        }
    }

    fn in_attributes(file: &str) -> Option<Self> {
        syn::parse_file(&fs::read_to_string(file).ok()?).ok()?.attrs.iter().rev().find_map(|attribute| {
            let lints =
                attribute.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated).ok()?;
            let level = Self::named(&attribute.path().get_ident()?.to_string());
            level.filter(|_| lints.iter().any(|lint| lint.path().is_ident("warnings")))
        })
    }
}

/// The command line of rustc, inside which the macro runs.
fn arguments() -> impl Iterator<Item = String> {
    env::args_os().map(|argument| argument.to_string_lossy().into_owned())
}

pub(crate) fn emit(warning: &Error, sources: &Sources) {
    let asks_for =
        |text: &str| arguments().any(|argument| argument.starts_with("--") && argument.contains(text));
    let renderer = if asks_for("diagnostic-rendered-ansi") { Renderer::styled() } else { Renderer::plain() };
    let rendered = render(warning, sources, &renderer.short_message(asks_for("diagnostic-short")));
    let line = if asks_for("error-format=json") {
        let notes = warning.notes.iter().map(|(span, note)| diagnostic("note", note, *span, sources));
        let mut whole = diagnostic("warning", &warning.message, warning.span, sources);
        (whole["children"], whole["rendered"]) = (notes.collect(), rendered.into());
        format!("{whole}\n")
    } else {
        rendered
    };
    // A closed stream is no reason to fail the build.
    std::io::stderr().write_all(line.as_bytes()).ok();
}

/// The file's name as rustc would give it, from the folder that it runs in.
fn file_name(span: Span, sources: &Sources) -> String {
    let (file, here) = (&sources.files[span.file], env::current_dir().unwrap_or_default());
    let relative = file.path.as_ref().map(|path| path.strip_prefix(here).unwrap_or(path));
    relative.map_or_else(|| file.name.clone(), |path| path.display().to_string())
}

/// The span's first line, and the part of it that the span covers.
fn first_line(span: Span, sources: &Sources) -> (&str, std::ops::Range<usize>) {
    let text = &sources.files[span.file].text;
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    (line, span.start - start..(span.end - start).min(line.len()))
}

fn render(warning: &Error, sources: &Sources, renderer: &Renderer) -> String {
    let snippet = |span| {
        let ((line, range), (number, _)) = (first_line(span, sources), sources.position(span));
        let snippet = Snippet::source(line).path(file_name(span, sources)).line_start(number);
        snippet.annotation(AnnotationKind::Primary.span(range))
    };
    let main = Level::WARNING.primary_title(&warning.message).element(snippet(warning.span));
    let notes =
        warning.notes.iter().map(|(span, note)| Level::NOTE.secondary_title(note).element(snippet(*span)));
    let text = renderer.render(&Vec::from_iter(once(main).chain(notes)));
    if text.contains('\n') { text + "\n\n" } else { text + "\n" }
}

/// A message in the form of rustc's `--error-format=json`.
fn diagnostic(level: &str, message: &str, span: Span, sources: &Sources) -> Value {
    let ((text, range), (line, column)) = (first_line(span, sources), sources.position(span));
    let end = column + text[range].chars().count();
    json!({
        "$message_type": "diagnostic", "level": level, "message": message, "code": null, "children": [], "rendered": null,
        "spans": [{
            "file_name": file_name(span, sources), "is_primary": true, "byte_start": span.start, "byte_end": span.end,
            "line_start": line, "line_end": line, "column_start": column, "column_end": end,
            "text": [{ "text": text, "highlight_start": column, "highlight_end": end }],
            "label": null, "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
        }],
    })
}
