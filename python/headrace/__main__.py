"""The `headrace` command, which is a program of its own beside the extension."""

import os
import signal
import sys
from pathlib import Path

from headrace import _core


def main() -> None:
    # Python ignores these, and a program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(Path(_core.__file__).parent / "_native/headrace", ["headrace", *sys.argv[1:]])


if __name__ == "__main__":
    main()
