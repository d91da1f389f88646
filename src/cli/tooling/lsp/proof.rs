//! The verdict on a rule. Proofs can take long, so they run beside the server, one at a time.

use super::Server;
use crate::cli::STACK_BYTES;
use downhaul_dsl::ide::Workspace;
use downhaul_prover::{self as prover, Config, Report, Verdict};
use std::{
    path::PathBuf,
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

/// How long a hover waits for a verdict.
const PATIENCE: Duration = Duration::from_secs(1);

/// A rule, and the text of all open files.
#[derive(Clone, PartialEq)]
struct Question {
    path: Option<PathBuf>,
    text: String,
    offset: usize,
    open: Vec<(Option<PathBuf>, String)>,
}

pub(super) struct Proof {
    question: Question,
    outcome: Receiver<String>,
    answer: Option<String>,
}

impl Server {
    /// What is known so far about the rule at this byte of a document, in Markdown.
    pub(super) fn verdict(&mut self, uri: &str, offset: usize) -> Option<String> {
        let document = self.documents.get(uri)?;
        let open = self.documents.values().map(|other| (other.path.clone(), other.text.clone())).collect();
        let question = Question { path: document.path.clone(), text: document.text.clone(), offset, open };
        if let Some(other) = self.proof.as_mut().filter(|proof| proof.question != question) {
            if other.wait().is_none() {
                return Some("Another proof is still running. Ask again later.".to_owned());
            }
            self.proof = None;
        }
        let proof = self.proof.get_or_insert_with(|| Proof::start(question));
        Some(proof.wait().unwrap_or("The proof is still running. Ask again later.").to_owned())
    }
}

impl Proof {
    fn start(question: Question) -> Self {
        let ((sender, outcome), asked) = (mpsc::channel(), question.clone());
        // If the thread cannot start, the channel is closed, and `wait` says so.
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(asked.answer())).ok();
        Self { question, outcome, answer: None }
    }

    fn wait(&mut self) -> Option<&str> {
        if self.answer.is_none() {
            self.answer = match self.outcome.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => None,
                received => Some(received.unwrap_or_else(|_| "The prover has stopped.".to_owned())),
            };
        }
        self.answer.as_deref()
    }
}

impl Question {
    fn answer(&self) -> String {
        let mut workspace = Workspace::default();
        self.open.iter().for_each(|(path, text)| workspace.set_unsaved(path.as_deref(), Some(text)));
        let Some(rule) = workspace.rule_alone(self.path.as_deref(), &self.text, self.offset) else {
            return "This rule has a mistake, so it has no verdict yet.".to_owned();
        };
        let saved = self.path.as_deref().map(prover::verdict_file);
        let line = |report: &Report| match &report.verdict {
            Verdict::Refuted(counterexample) => format!("{report}; counterexample {}\n", counterexample.text),
            _ => format!("{report}\n"),
        };
        let reports = prover::prove(&rule, &Config { saved: saved.as_deref(), ..Config::default() });
        format!("```text\n{}```", reports.iter().map(line).collect::<String>())
    }
}
