//! `--timing` and `--mlir-timing`.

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

    fn stages(&self) -> Vec<(&str, Duration)> {
        let mut stages: Vec<_> = self.0.iter().map(|(stage, time)| (stage.as_str(), *time)).collect();
        // Verification runs after each pass, and is listed after them all.
        stages.sort_by_key(|(stage, _)| ["verify", "print"].iter().position(|last| last == stage));
        stages
    }

    pub(super) fn report_if(self, wanted: bool) {
        for (stage, time) in self.stages().into_iter().filter(|_| wanted) {
            super::print_error(&format!("{stage}\t{:.9}\n", time.as_secs_f64()));
        }
    }

    /// The table of mlir-opt's `--mlir-timing`, for a run that took `total`.
    pub(super) fn mlir_report(&self, total: Duration) -> String {
        let mut rows = self.stages();
        let rest = total.saturating_sub(rows.iter().map(|(_, time)| *time).sum());
        rows.extend([("Rest", rest), ("Total", total)]);
        let (rule, total) = (format!("==={}===", "-".repeat(73)), total.as_secs_f64());
        let mut report = format!("{rule}\n{:25}... Execution time report ...\n{rule}\n", "");
        report +=
            &format!("  Total Execution Time: {total:.4} seconds\n\n  ----Wall Time----  ----Name----\n");
        for (stage, time) in rows {
            let name = match stage {
                "parse" => "Parser",
                "verify" => "Verifier",
                "print" => "Output",
                other => other,
            };
            let seconds = time.as_secs_f64();
            report += &format!("  {seconds:8.4} ({:5.1}%)  {name}\n", 100.0 * seconds / total);
        }
        report
    }
}
