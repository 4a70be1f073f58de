"""The `stanfuse` command of the wheel. It is no part of the package, whose import of NumPy would delay each start."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "stanfuse", "_tree", "bin", "stanfuse")
    # Python ignores these, and a program that it becomes would too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, [command, *sys.argv[1:]])
