"""Checks random rule files, compiles those that are accepted with rustc, and runs those that the model can follow."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .files import HELPERS, File, random_file
from .model import INPUT, Outcome, steps

MAIN = """
fn run(dialect: &'static downhaul::dialect::Dialect, pass: &downhaul::Pass) {
    let context = downhaul::tools::context();
    dialect.register(&context);
    let mut module = downhaul::tools::parse(&context, INPUT, "input.mlir").unwrap();
    pass.patterns("", &Default::default()).unwrap().apply(&mut module).unwrap();
    println!("{}\\n=====", downhaul::tools::print(&module, false, false));
}
"""


class Campaign:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.folder = arguments, arguments.folder
        self.counts: Counter[str] = Counter()
        self.folder.mkdir(parents=True, exist_ok=True)

    def fail(self, seed: int, problem: str) -> None:
        self.counts["failed"] += 1
        print(f"{self.folder}/{seed}.haul: {problem}", flush=True)

    def accepts(self, seed: int, file: File) -> bool:
        path = self.folder / f"{seed}.haul"
        path.write_text(file.text)
        done = subprocess.run([self.arguments.downhaul, "expand", path], capture_output=True, text=True)
        if done.returncode == 0:
            (self.folder / f"{seed}.rs").write_text(f"#[allow(unused_imports)] use crate::helpers::*;\n{done.stdout}")
        elif "panicked" in done.stderr or "error" not in done.stderr:
            self.fail(seed, done.stderr[done.stderr.find("panicked") :][:300])
        elif "can never fire" in done.stderr and file.expected and not file.expected[1]:
            self.fail(seed, "the checker says that a rule can never fire, but each does")
        else:
            self.counts["refused"] += 1
        return done.returncode == 0

    def rustc(self, seeds: Sequence[int], main: str, flags: list[str | Path]) -> list[int]:
        """The seeds whose code gets no error and no warning."""
        source = self.folder / "batch.rs"
        source.write_text(
            # These are about what the author wrote, and rustc does not raise them in code from a macro.
            "#![allow(non_camel_case_types, invalid_nan_comparisons)]\nextern crate downhaul_driver as downhaul;\n"
            + f"pub mod helpers {{{HELPERS}}}\n{main}\n"
            + "".join(f'#[path = "{seed}.rs"] pub mod case_{seed};\n' for seed in seeds)
        )
        driver = self.arguments.driver
        command = ["rustc", "--edition=2024", "--error-format=json", source, "--out-dir", self.folder, *flags]
        command += ["--extern", f"downhaul_driver={driver}", "-L", self.arguments.dependencies]
        done = subprocess.run(command, capture_output=True, text=True)
        problems: dict[int, str] = {}
        for message in map(json.loads, done.stderr.splitlines()):
            for seed in re.findall(r"(\d+)\.rs:", message.get("rendered") or "")[:1]:
                problems.setdefault(int(seed), message["message"])
        if done.returncode != 0 and not problems:
            sys.exit(done.stderr)
        for seed, problem in problems.items():
            self.fail(seed, problem)
        clean = [seed for seed in seeds if seed not in problems]
        # An error hides those of rustc's later phases.
        return self.rustc(clean, main, flags) if done.returncode != 0 else clean

    def run(self, expected: dict[int, Outcome]) -> None:
        calls = "".join(f"run(&case_{seed}::t::DIALECT, &case_{seed}::main::PASS);" for seed in expected)
        libraries = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")) / "lib"
        self.rustc(
            list(expected), f"const INPUT: &str = {json.dumps(INPUT)};{MAIN}fn main() {{{calls}}}", ["-L", libraries]
        )
        printed = subprocess.run([self.folder / "batch"], stdout=subprocess.PIPE, text=True, check=True).stdout
        for (seed, wanted), result in zip(expected.items(), printed.split("=====\n"), strict=False):
            if steps(result) == wanted:
                self.counts["ran as modelled"] += 1
            else:
                self.fail(seed, f"the rules say\n  {wanted}\nbut the code gives\n  {steps(result)}")

    def interpret(self, seed: int, wanted: Outcome) -> None:
        command = [self.arguments.downhaul, "opt", "--rules", self.folder / f"{seed}.haul", "--main"]
        done = subprocess.run(command, input=INPUT, capture_output=True, text=True)
        if "build a crate" in done.stderr:
            return
        if done.returncode == 0 and steps(done.stdout) == wanted:
            self.counts["were interpreted as modelled"] += 1
        else:
            self.fail(
                seed, f"the rules say\n  {wanted}\nbut the interpreter gives\n  {done.stderr or steps(done.stdout)}"
            )

    def batch(self, seeds: Sequence[int]) -> None:
        files = {seed: random_file(seed) for seed in seeds}
        accepted = [seed for seed, file in files.items() if self.accepts(seed, file)]
        compiled = self.rustc(accepted, "", ["--crate-type=lib", "--emit=metadata"])
        self.counts["compiled"] += len(compiled)
        modelled = {seed: expected for seed in compiled if (expected := files[seed].expected)}
        for seed, wanted in modelled.items():
            self.interpret(seed, wanted)
        if not self.arguments.no_run:
            self.run(modelled)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/random-rules", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="that of the first file")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--no-run", action="store_true", help="only compile, which saves linking MLIR")
    parser.add_argument("--folder", type=Path, default=Path("target/random-rules"), help="where the files go")
    parser.add_argument("--downhaul", type=Path, required=True, help="the program")
    parser.add_argument("--driver", type=Path, required=True, help="the rlib of downhaul-driver")
    parser.add_argument("--dependencies", type=Path, required=True, help="the folder with what that needs")
    campaign = Campaign(arguments := parser.parse_args())
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    for start in range(0, len(seeds), 500):
        campaign.batch(seeds[start : start + 500])
    print(", ".join(f"{count} {what}" for what, count in sorted(campaign.counts.items())))
    if campaign.counts["refused"] > 0.8 * len(seeds) >= 40:
        sys.exit("the checker refuses nearly all files, so they show little")
    sys.exit(campaign.counts["failed"] > 0)


main()
