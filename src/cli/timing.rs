//! `--timing`.

use std::time::{Duration, Instant};

/// The time of each stage, in the order of their first runs. A stage that runs again adds up.
#[derive(Default)]
pub(super) struct Timing(Vec<(String, Duration)>);

impl Timing {
    pub(super) fn measure<T>(&mut self, stage: &str, action: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = action();
        self.add(stage, start.elapsed());
        result
    }

    pub(super) fn add(&mut self, stage: &str, time: Duration) {
        match self.0.iter_mut().find(|(known, _)| known == stage) {
            Some((_, total)) => *total += time,
            None => self.0.push((stage.to_owned(), time)),
        }
    }

    pub(super) fn report_if(mut self, wanted: bool) {
        // Verification runs after each pass, and is listed after them all.
        self.0.sort_by_key(|(stage, _)| ["verify", "print"].iter().position(|last| last == stage));
        for (stage, time) in self.0.iter().filter(|_| wanted) {
            super::print_error(&format!("{stage}\t{:.9}\n", time.as_secs_f64()));
        }
    }
}
