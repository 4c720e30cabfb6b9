"""Prints the seconds that `ucd scan` takes, less loading: timed_scan.py ONE_LINE FILE [FLAG...]

It runs whichever release is in the working folder.
"""

import os
import sys
import time
from contextlib import redirect_stdout

sys.path[0] = os.getcwd()


def seconds(*words: str) -> float:
    from streams.cli import main

    sys.argv[1:], began = ["scan", *words], time.perf_counter()
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        try:
            main()
        except SystemExit as ended:
            if ended.code:
                raise
    return time.perf_counter() - began


one_line, path, *flags = sys.argv[1:]
loading = min(seconds(one_line, *flags) for _ in range(3))
print(seconds(path, *flags) - loading)
