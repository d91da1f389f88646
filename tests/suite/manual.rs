//! The rule files in the README and the manual are checked as users' are.

use crate::support::{downhaul, files_in, in_repository};
use downhaul_dsl::{
    compile,
    format::format,
    ide::{Category, Workspace},
};
use regex::Regex;
use std::{fs, path::PathBuf};

pub struct Snippet {
    page: PathBuf,
    line: usize,
    pub text: String,
    /// Whether its fence says `haul,invalid`.
    is_invalid: bool,
}

pub fn snippets() -> Vec<Snippet> {
    let mut snippets = Vec::new();
    for page in files_in("docs", "md")
        .into_iter()
        .chain(Some(in_repository("README.md")).filter(|page| page.exists()))
    {
        let text = fs::read_to_string(&page).unwrap();
        let mut lines = (1..).zip(text.lines());
        while let Some((line, fence)) = lines.find(|(_, line)| line.trim_start().starts_with("```haul")) {
            let (indent, tag) = fence.split_once("```").unwrap();
            assert!(["haul", "haul,invalid"].contains(&tag), "{}:{line}: unknown fence", page.display());
            let body = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            let text = body.map(|line| line.strip_prefix(indent).unwrap_or(line).to_owned() + "\n").collect();
            snippets.push(Snippet { page: page.clone(), line, text, is_invalid: tag != "haul" });
        }
    }
    snippets
}

#[test]
fn each_snippet_compiles_or_is_refused_as_marked() {
    let snippets = snippets();
    assert!(snippets.iter().any(|snippet| !snippet.is_invalid));
    for Snippet { page, line, text, is_invalid } in snippets {
        // Blank lines above it make the messages point into the page.
        let (name, placed) = (page.display().to_string(), "\n".repeat(line) + &text);
        let compiled = compile(&name, &placed, None, page.parent().unwrap());
        let messages = compiled.render();
        if is_invalid {
            assert!(!compiled.is_valid(), "{name}:{line}: this is marked invalid, but it compiles");
            assert!(!messages.contains("cannot find"), "it is refused for another reason:\n{messages}");
        } else {
            assert!(messages.is_empty(), "{messages}");
        }
        if let Ok(formatted) = format(&name, &text) {
            assert_eq!(text, formatted, "{name}:{line}: this is not formatted");
        }
    }
}

#[test]
fn the_reference_has_each_built_in_function() {
    let (reference, text) = (fs::read_to_string(in_repository("docs/language.md")).unwrap(), "let A = ");
    let mut offered = Workspace::default().analyse(None, text).at(text.len()).completions();
    offered.retain(|completion| matches!(completion.category, Category::Function));
    assert!(!offered.is_empty());
    for function in offered {
        assert!(reference.contains(&format!("`{}(", function.label)), "`{}` is missing", function.label);
    }
}

#[test]
fn the_page_on_commands_has_each_command_and_flag() {
    let page = fs::read_to_string(in_repository("docs/commands.md")).unwrap();
    let (commands, flags) =
        (Regex::new(r"(?m)^  ([a-z]+) ").unwrap(), Regex::new(r"(?m)^ +(-\w, )?(--[a-z-]+)").unwrap());
    let overview = downhaul(&["--help"], "").output();
    for (_, [command]) in
        commands.captures_iter(&overview).map(|found| found.extract()).filter(|found| found.1 != ["help"])
    {
        assert!(page.contains(&format!("[`{command}")), "`{command}` is missing");
        for flag in flags.captures_iter(&downhaul(&[command, "-h"], "").output()) {
            assert!(&flag[2] == "--help" || page.contains(&flag[2]), "`{command} {}` is missing", &flag[2]);
        }
    }
}
