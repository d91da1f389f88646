"""Changes valid StableHLO, MHLO and CHLO ops at random, and compares Downhaul's verifier with jaxlib's on them."""

import argparse
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from .judges import CRASH, SEPARATOR, Downhaul, jaxlib_verdicts
from .known import is_known
from .mutate import mutant
from .ops import seeds

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Case:
    op: str
    module: str
    # Why each verifier refuses it. Empty if it is valid.
    theirs: str = ""
    ours: str = ""
    # Whether a requirement refuses it, and not the parser or the signature.
    is_explained: bool = False

    def outcome(self) -> str:
        if self.theirs == CRASH:
            return "crash jaxlib"
        if bool(self.theirs) == bool(self.ours):
            return "are invalid for both" if self.ours else "are valid for both"
        return "are refused only by Downhaul" if self.ours else "are refused only by jaxlib"

    def differs(self) -> bool:
        return self.theirs != CRASH and bool(self.theirs) != bool(self.ours)


def draw(seed: int, count: int) -> list[Case]:
    """The valid ops, and `count` mutants. An op with attributes or regions has more that can be wrong."""
    random, valid = Random(seed), seeds()
    weights = [(3 if op.attributes or op.regions else 1) * (1 if op.dialect == "mhlo" else 3) for op in valid]
    ops = valid + [mutant(op, random) for op in random.choices(valid, weights, k=count)]
    return list({str(op): Case(f"{op.dialect}.{op.name}", str(op)) for op in ops}.values())


def judge(cases: list[Case], downhaul: Downhaul) -> None:
    modules = [case.module for case in cases]
    for case, verdict in zip(cases, jaxlib_verdicts(modules), strict=True):
        case.theirs = verdict
    invalid = [case for case, printed in zip(cases, downhaul.printed(modules), strict=True) if not printed]
    for case, reason in zip(invalid, downhaul.reasons([case.module for case in invalid]), strict=True):
        _, separator, requirement = reason.partition(" is invalid: ")
        case.ours, case.is_explained = requirement or reason or "invalid", bool(separator) and "`" not in requirement


def unreadable(cases: list[Case], downhaul: Downhaul) -> list[str]:
    """Where one of the two cannot read what the other prints. MHLO's short forms differ from StableHLO's."""
    modules = [case.module for case in cases if not (case.ours or case.theirs or case.op.startswith("mhlo."))]
    ours, theirs = downhaul.printed(modules), jaxlib_verdicts(modules, prints=True)
    return [
        *(f"jaxlib cannot read {text}\n  {why}" for text, why in zip(ours, jaxlib_verdicts(ours), strict=True) if why),
        *(f"Downhaul cannot read {text}" for text, ok in zip(theirs, downhaul.printed(theirs), strict=True) if not ok),
    ]


def examples(cases: list[Case]) -> str:
    """The shortest case for each message, and for each op the shortest with bounds and with quantized types."""
    shortest: dict[str, str] = {}
    for case in sorted(cases, key=lambda case: len(case.module)):
        if case.outcome() == "are invalid for both" and case.is_explained:
            shortest.setdefault(case.ours, f"// expected-error @+1 {{{{{case.ours}}}}}\n{case.module}")
        elif case.outcome() == "are valid for both" and case.op.startswith("stablehlo."):
            for feature in ("bounds", "quant"):
                if feature in case.module:
                    shortest.setdefault(f"{case.op} {feature}", case.module)
    cases_in_order = SEPARATOR.join(text for _, text in sorted(shortest.items()))
    return f"// Written by scripts/fuzz-verifier --store. jaxlib agrees with each verdict.\n{cases_in_order}\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/fuzz-verifier", description=__doc__)
    parser.add_argument("--downhaul", type=Path, default=ROOT / "target/release/downhaul", help="the binary to judge")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=15000, help="how many mutants to draw")
    parser.add_argument("--known", action="store_true", help="also show the differences that are known")
    parser.add_argument("--store", type=Path, help="write examples on which both agree, for --verify-diagnostics")
    arguments = parser.parse_args()

    cases, downhaul = draw(arguments.seed, arguments.count), Downhaul(arguments.downhaul)
    judge(cases, downhaul)
    problems = unreadable(cases, downhaul)
    for case in filter(Case.differs, cases):
        report = f"{case.module}\n  Downhaul: {case.ours or 'valid'}\n  jaxlib: {case.theirs or 'valid'}"
        if not is_known(case.op, case.ours, case.theirs):
            problems.append(report)
        elif arguments.known:
            print(report)
    print(*problems, f"Of {len(cases)} modules:", sep="\n")
    for outcome, count in Counter(map(Case.outcome, cases)).most_common():
        print(f"{count:8} {outcome}")
    if arguments.store:
        arguments.store.write_text(examples(cases))
    sys.exit(f"{len(problems)} differences are not known" if problems else 0)


main()
