"""Runs the `stanfuse` command, which alone knows its options."""

import hashlib
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ._errors import StanError
from ._library import TREE

COMMAND = TREE / "bin/stanfuse"
StrPath = str | os.PathLike[str]

_PROGRESS = re.compile(r"chain (\d+): (\d+)% ")
_UNKNOWN = re.compile(r"not expected: (.*)")


def option_words(options: Mapping[str, Any]) -> list[str]:
    """`max_depth=12` is `--max-depth=12`, True a flag, and a list its items between commas. `from_` is `--from`."""
    words = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, str | os.PathLike):
            words.append(f"{flag}={os.fspath(value)}")
        elif isinstance(value, Iterable):
            words.append(f"{flag}={','.join(map(str, value))}")
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
        if words and words[-1] == flag + "=":
            # The command would take the next word for its value.
            words.pop()
    return words


class _ProgressLine:
    """One line that is rewritten, which terminals and notebooks both show."""

    def __init__(self, shown: bool | None) -> None:
        self._shown = sys.stderr.isatty() or "ipykernel" in sys.modules if shown is None else shown
        self._percents: dict[int, int] = {}

    def take(self, line: str) -> bool:
        if not (found := _PROGRESS.match(line)):
            return False
        self._percents[int(found[1])] = int(found[2])
        if self._shown:
            chains = sorted(self._percents.items())[-8:]
            print("\r" + "  ".join(f"chain {i}: {p:3}%" for i, p in chains), end="", file=sys.stderr, flush=True)
        return True

    def close(self) -> None:
        if self._shown and self._percents:
            print(file=sys.stderr, flush=True)


def _failure(status: int, notes: str) -> Exception:
    if status == 2 and (unknown := _UNKNOWN.search(notes)):
        names = (word.lstrip("-").partition("=")[0].replace("-", "_") for word in unknown[1].split() if word[0] == "-")
        return TypeError("unknown option: " + ", ".join(names))
    message = notes.replace("Run with --help for more information.", "").strip().removeprefix("Error: ")
    return StanError(message or f"stanfuse was stopped by {signal.strsignal(-status) if status < 0 else status}")


def run(*words: StrPath, progress: bool | None = False) -> tuple[str, str]:
    """Returns what it printed, and its notes. At Ctrl-C it lets the command finish its last rows, and then raises."""
    line = _ProgressLine(progress)
    printed: list[str] = []
    notes: list[str] = []
    # In a session of its own it gets one signal, from us; a second would cut its last write short.
    with subprocess.Popen(
        [COMMAND, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"STANFUSE_STOP_WITH_PARENT": "1"},
        start_new_session=True,
    ) as process:
        assert process.stdout and process.stderr
        reader = threading.Thread(target=printed.extend, args=[process.stdout], daemon=True)
        reader.start()
        try:
            notes.extend(text for text in process.stderr if not line.take(text))
        except BaseException as stop:
            process.send_signal(signal.SIGINT)
            try:
                rest = [text for text in process.stderr if not _PROGRESS.match(text)]
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
            stop.add_note("".join(rest).strip())
            raise
        finally:
            reader.join()
            line.close()
    if process.returncode != 0:
        sys.stdout.write("".join(printed))
        raise _failure(process.returncode, "".join(notes))
    return "".join(printed), "".join(notes)


def cmdstan_home(folder: StrPath | None = None) -> str:
    """Writes a folder that CmdStanPy, CmdStanR, BridgeStan and nutpie take for CmdStan, and returns its path.

    By default each installation has one in the user's cache.
    """
    if folder is None:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stanfuse")
        name = "home-" + hashlib.sha256(os.fsencode(COMMAND.resolve())).hexdigest()[:12]
        folder = Path(os.environ.get("STANFUSE_CACHE_DIR") or cache, name)
    run("cmdstan-home", Path(folder).absolute())
    return str(Path(folder).resolve())
