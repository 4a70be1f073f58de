"""Holds the formatter, or the warnings that Stan would refuse a program, to every program under a folder.

It prints each failure and a count of each outcome, and writes nothing into the folder.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REFUSAL = "(Stan 2.39 refuses this)"
STYLES = [[], ["--line-length=40", "--add-braces", "--drop-parentheses"]]
ASIDES = re.compile(r'"[^"\n]*"|#include\s+\S+|//[^\r\n]*|#[^\r\n]*|/\*.*?\*/', re.DOTALL)


Tree = list[Any]


class Failure(Exception):
    pass


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape", timeout=120)


def comments(text: str) -> list[str]:
    found = [each for each in ASIDES.findall(text) if not each.startswith('"')]
    return ["".join(re.sub("^#(?!include)", "//", each).split()) for each in found]


def syntax_tree(printed: str) -> Tree:
    """Reads stanc's S-expression, without comments, parentheses, and braces around one statement."""
    open_lists: list[Tree] = [[]]
    for token in re.findall(r'"(?:[^"\\]|\\.)*"|[()]|[^\s()]+', printed, re.DOTALL):
        if token == "(":
            open_lists.append([])
        elif token != ")":
            open_lists[-1].append(token)
        else:
            match done := open_lists.pop():
                case [["expr", ["Paren", inner]], _] | [["stmt", ["Block", [inner]]], _]:
                    done = inner
                case ["comments", _]:
                    done = []
            if len(open_lists) == 1:
                return done
            open_lists[-1].append(done)
    raise Failure("stanc printed no syntax tree")


@dataclass
class Tools:
    stanfuse: str
    stanc: str
    #: The folder in which includes lie.
    home: Path

    def ours(self, command: str, program: Path, *flags: str) -> subprocess.CompletedProcess[str]:
        return run(self.stanfuse, command, program, "-I", self.home, *flags)

    def theirs(self, program: Path, *flags: str) -> subprocess.CompletedProcess[str]:
        return run(self.stanc, program, f"--include-paths={self.home}", *flags)

    def our_form(self, program: Path) -> str:
        """Without lines, and the sections that follow them; empty if the program does not compile."""
        listing = self.ours("explain", program, "--emit=ir").stdout
        return re.sub(r"(?m)^ *(start|end)_section.*\n| +@\d+$", "", listing)

    def their_form(self, program: Path) -> Tree | None:
        printed = self.theirs(program, "--debug-ast", "--info")
        # The one old name that stanc still accepts.
        tree = re.sub(r"\bintegrate_ode\b", "integrate_ode_rk45", printed.stdout)
        return None if printed.returncode else syntax_tree(tree)


def check_formatting(tools: Tools, program: Path, copy: Path) -> Iterator[str]:
    ours = tools.our_form(program)
    theirs = tools.their_form(program) if tools.stanc else None
    for style in STYLES:
        result = tools.ours("format", program, *style)
        if result.returncode:
            if ours or theirs is not None:
                raise Failure("it is valid, but was not formatted: " + result.stderr.partition("\n")[0])
            yield "do not parse"
            return
        copy.write_text(result.stdout, encoding="utf-8", errors="surrogateescape")
        if comments(result.stdout) != comments(program.read_text(encoding="utf-8", errors="surrogateescape")):
            raise Failure(f"its comments changed {style}")
        if tools.ours("format", copy, "--check", *style).returncode:
            raise Failure(f"a second run changes it {style}")
        if ours and tools.our_form(copy) != ours and not renames_a_density(program, copy):
            raise Failure(f"its compiled form changed {style}")
        if theirs is not None and tools.their_form(copy) != theirs:
            raise Failure(f"stanc reads it differently {style}")
    yield "keep their comments, and are stable"
    if ours:
        yield "have a density renamed" if renames_a_density(program, copy) else "have the same compiled form"
    if theirs is not None:
        yield "are accepted by stanc before and after"
    elif tools.stanc and ours:
        left = [line for line in tools.ours("check", copy).stderr.splitlines() if REFUSAL in line]
        if tools.their_form(copy) is not None:
            yield "are accepted by stanc only once formatted"
        elif left and not any(" old " in line for line in left):
            yield "stay refused by stanc, for a reason that `check` gives and that is not old syntax"
        else:
            raise Failure("stanc refuses it even once formatted")


def renames_a_density(program: Path, copy: Path) -> bool:
    """The compiled form holds the names of the program's functions."""
    before, after = (re.findall(r"real\s+(\w+_log)\s*\(", each.read_text(errors="replace")) for each in (program, copy))
    return before != after


def check_refusals(tools: Tools, program: Path, _: Path) -> Iterator[str]:
    ours = tools.ours("check", program)
    verdict = "refused" if ours.returncode else "warned of" if REFUSAL in ours.stderr else "accepted"
    accepted = tools.theirs(program, "--info").returncode == 0
    outcome = f"{'accepted' if accepted else 'refused'} by stanc, and {verdict} here"
    if verdict == ("warned of" if accepted else "accepted"):
        raise Failure(f"it is {outcome}\n{ours.stderr}".strip())
    yield "are " + outcome


def main() -> int:
    checks = {"formatting": check_formatting, "refusals": check_refusals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stanfuse", required=True)
    parser.add_argument("--stanc", default="", help="stanc 2.39; the check of refusals needs it")
    given = parser.parse_args()
    programs = sorted(given.folder.rglob("*.stan"))
    if not programs:
        parser.error(f"there is no Stan program under {given.folder}")
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for program in programs:
            tools = Tools(given.stanfuse, given.stanc, program.parent)
            try:
                outcomes.update(list(checks[given.check](tools, program, Path(scratch, program.name))))
            except Failure as failure:
                print(f"{program}: {failure}", flush=True)
                outcomes["fail"] += 1
    print(f"Of {len(programs)} programs:")
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    return 1 if outcomes["fail"] else 0


if __name__ == "__main__":
    sys.exit(main())
