"""`python -m crowdqc_site.child MODULE ...` runs a module for no longer than its parent lives."""

import os
import runpy
import signal
import sys
import threading


def _end_with_parent(lifeline: int) -> None:
    # The parent never writes, so this returns only when the system closes its end of the pipe.
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=[os.dup(sys.stdin.fileno())], daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
