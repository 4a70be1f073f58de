"""Reports what stanc accepts and stanfuse refuses: the programs of a folder, and the signatures of its library."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

STANFUSE = Path(__file__).resolve().parent.parent / "build/bin/stanfuse"
TAKES_BAR = re.compile(r"_(lpdf|lpmf|cdf|lcdf|lccdf)$")
NEEDS_SUFFIX = re.compile(r"_(rng|jacobian)$")


def refusal_of(program: Path) -> str:
    """Empty if the program passes the checks, and then every pass."""
    for command in (["check"], ["explain", "--emit", "ir"]):
        done = subprocess.run([STANFUSE, *command, program], capture_output=True, text=True, errors="replace")
        if done.returncode:
            errors = [line for line in done.stderr.splitlines() if "error" in line.lower()]
            return errors[0] if errors else f"{program}: exit status {done.returncode}"
    return ""


def refused_programs(folder: Path, stanc: Path) -> list[str]:
    programs = sorted(folder.rglob("*.stan"))
    refused = {program: reason for program in programs if (reason := refusal_of(program))}
    gaps = [
        reason
        for program, reason in refused.items()
        if not subprocess.run([stanc, "--o=/dev/null", program], capture_output=True).returncode
    ]
    print(f"{len(programs)} programs: {len(gaps)} refused, and {len(refused) - len(gaps)} more that stanc refuses too")
    return gaps


def types_in(text: str) -> list[str]:
    """Splits at the commas outside all brackets."""
    types, depth = [""], 0
    for letter in text:
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and depth == 0:
            types.append("")
        else:
            types[-1] += letter
    return [each.strip() for each in types if each.strip()]


def parts_of(signature: str) -> tuple[str, list[str], str]:
    """Of `name(arguments) => result`. The type of a function has the same form, with no name."""
    call, _, result = signature.rpartition(" => ")
    name, _, arguments = call.partition("(")
    return name, types_in(arguments[:-1]), result


def caller_of(signature: str, number: int) -> str:
    """One line, with a function that returns the call."""
    name, arguments, result = parts_of(signature)
    passed, declared, given = "", [], []
    for i, of in enumerate(arguments):
        if "=>" in of:
            _, own, gives = parts_of(of)
            listed = ", ".join(f"{each} x{k}" for k, each in enumerate(own))
            passed += f'{gives} passed{number}_{i}({listed}) {{ reject(""); }} '
            given.append(f"passed{number}_{i}")
        else:
            declared.append(f"data {of.removeprefix('data ')} x{i}")
            given.append(f"x{i}")
    call = ", ".join(given).replace(", ", " | ", 1 if TAKES_BAR.search(name) else 0)
    suffix = found[0] if (found := NEEDS_SUFFIX.search(name)) else ""
    return f"{passed}{result} call{number}{suffix}({', '.join(declared)}) {{ return {name}({call}); }}"


def refused_among(signatures: list[str], program: Path) -> list[str]:
    """The compiler stops at its first error, so each refused line is dropped in turn."""
    left = list(signatures)
    refused: list[str] = []
    while left:
        program.write_text("functions { " + "\n".join(map(caller_of, left, range(len(left)))) + "}\n")
        if not (reason := refusal_of(program)):
            break
        line = re.search(r"\.stan:(\d+):\d+: ", reason)
        if not line:
            return [*refused, *(f"{signature}: {reason}" for signature in left)]
        refused.append(f"{left.pop(int(line[1]) - 1)}: {reason[line.end() :]}")
    return refused


def refused_signatures(stanc: Path) -> list[str]:
    dump = subprocess.run([stanc, "--dump-stan-math-signatures"], capture_output=True, text=True, check=True)
    by_name = defaultdict(list)
    for signature in filter(None, dump.stdout.splitlines()):
        by_name[signature.partition("(")[0]].append(signature)
    with tempfile.TemporaryDirectory() as folder:
        gaps = [gap for group in by_name.values() for gap in refused_among(group, Path(folder, "calls.stan"))]
    print(f"{sum(map(len, by_name.values()))} signatures: {len(gaps)} refused")
    return gaps


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="stanc3's test/integration/good")
    parser.add_argument("stanc", type=Path, help="CmdStan's bin/stanc")
    args = parser.parse_args()
    if not args.folder.is_dir():
        parser.error(f"'{args.folder}' is not a folder")
    gaps = refused_programs(args.folder, args.stanc) + refused_signatures(args.stanc)
    print("\n".join(gaps) or "nothing that stanc accepts is refused")
    return int(bool(gaps))


if __name__ == "__main__":
    sys.exit(main())
