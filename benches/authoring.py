"""How long the author of rules waits: for `downhaul check`, and for cargo."""

import itertools
import shutil
from pathlib import Path

from measure import DOWNHAUL, ROOT, medians, run, table

ARITH = 'include "mlir/Dialect/Arith/IR/ArithOps.td";\n'
INVERSES = [("addi", "subi"), ("subi", "addi"), ("xori", "xori")]

MANIFEST = """[package]
name = "user"
edition = "2024"

[dependencies]
downhaul = { path = "../downhaul" }

[profile.dev]
debug = false

[profile.dev.package]
downhaul-dsl.opt-level = 1
downhaul-prover.opt-level = 1

[workspace]
"""

MAIN = """downhaul::include_rules!("rules.haul");

fn main() {
    let context = downhaul::context();
    let mut module = downhaul::parse(&context, "module {}", "-").unwrap();
    generated::PASS.patterns("", &Default::default()).unwrap().apply(&mut module).unwrap();
}
"""


def rules(count: int, first_constant: int = 1) -> str:
    """One pass of different sound rules, which each cancel a pair of ops. Only the first has `first_constant`."""
    constants = itertools.chain([first_constant], itertools.count(1_000_000))
    lines = (
        f"  def Rule{number} : (arith.{outer} (arith.{inner} $x:i32, {constant}), {constant}) => $x;\n"
        for number, constant, (outer, inner) in zip(range(count), constants, itertools.cycle(INVERSES), strict=False)
    )
    return f"{ARITH}pass generated {{\n{''.join(lines)}}}\n"


def check(scratch: Path) -> str:
    generated = scratch / "generated.haul"
    generated.write_text(rules(2000))
    library, many = medians(
        lambda: run(DOWNHAUL, "check", ROOT / "patterns/rules/library.haul").seconds,
        lambda: run(DOWNHAUL, "check", generated).seconds,
    )
    return table(["rules", "seconds"], [["the library", f"{library:.2f}"], ["2,000 generated rules", f"{many:.2f}"]])


def rebuild(scratch: Path) -> str:
    """Edits a copy of the sources. The dependencies' builds are shared with the checkout's."""
    copy, crate = scratch / "downhaul", scratch / "user"
    shutil.copytree(ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns("target", ".git"))
    (crate / "src").mkdir(parents=True)
    shutil.copytree(ROOT / ".cargo", crate / ".cargo")
    shutil.copy(ROOT / "Cargo.lock", crate)
    (crate / "Cargo.toml").write_text(MANIFEST)
    (crate / "src/main.rs").write_text(MAIN)
    constants = itertools.count(3)

    def build_after(file: Path, text: str) -> float:
        file.write_text(text)
        return run("cargo", "build", "--target-dir", ROOT / "target", folder=crate).seconds

    def edit_own() -> float:
        return build_after(crate / "src/rules.haul", rules(20, next(constants)))

    library = copy / "patterns/rules/library.haul"
    original = library.read_text()

    def edit_library() -> float:
        return build_after(library, original + rules(1, next(constants)))

    edit_own()
    own, whole = medians(edit_own, edit_library, rounds=3)
    return table(
        ["one rule changes in", "seconds"], [["a crate of 20 rules", f"{own:.1f}"], ["the library", f"{whole:.1f}"]]
    )
