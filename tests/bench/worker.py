"""The process that contenders run in. It takes pickled jobs from turns.py, one at a time."""

import ctypes
import importlib
import os
import pickle
import signal
import sys
from typing import Any

PR_SET_PDEATHSIG = 1


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # a stopped worker sees no EOF
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's chatter stays out of the replies

    def exchange(reply: object) -> Any:
        pickle.dump(reply, replies)
        replies.flush()
        return pickle.load(sys.stdin.buffer)

    while True:
        job, arguments = exchange(None)
        module, name = job.split(".")
        function = getattr(importlib.import_module(f"contenders.{module}"), name)
        function(lambda seconds, result: exchange((seconds, result)), *arguments)


if __name__ == "__main__":
    main()
