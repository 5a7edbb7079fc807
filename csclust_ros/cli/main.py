"""The entry point: parses the command line, and turns faults and signals into exit codes."""

from __future__ import annotations

import gc
import importlib
import io
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from csclust_ros.cli.options import make_parser
from csclust_ros.cli.signals import INTERRUPT, STOP_SIGNALS
from csclust_ros.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130
NODES = ("robot", "swarm", "drive", "record", "watch", "demo", "gold-client", "gold-aggregator")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    ours = words.index("--ros-args") if "--ros-args" in words else len(words)
    # Must precede numpy: on matrices this small, BLAS threads only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # or it walks every imported object again and again
    if isinstance(sys.stdout, io.TextIOWrapper):  # a task's name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="csclust: %(message)s")
    logging.getLogger("csclust_ros").setLevel(logging.INFO)
    INTERRUPT.listen()
    options = Namespace(command=None)
    try:
        options = make_parser().parse_args(words[:ours] or ["--help"])
        options.ros_args = words[ours:]
        # Each command's libraries load only when it runs, which keeps --help quick.
        module = importlib.import_module(f"csclust_ros.cli.{options.module}")
        return getattr(module, options.command.replace("-", "_"))(options) or 0
    except BaseException as error:
        # An interrupt inside an extension's import comes out as some other error.
        if INTERRUPT.came:
            for number in STOP_SIGNALS:  # Python removes its own handlers while it exits
                signal.signal(number, signal.SIG_IGN)
            with suppress(OSError):  # the terminal may have gone
                print("csclust: interrupted", file=sys.stderr)
            # Being stopped is how a node ends, unless it was asked for results that it now lacks.
            is_node = options.command in NODES and not getattr(options, "out", None)
            return 0 if is_node else INTERRUPTED
        if isinstance(error, BrokenPipeError):  # such as into head
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        if isinstance(error, ModuleNotFoundError):
            error = InputError(f"{options.command} needs {error.name}, which is not installed")
        if not isinstance(error, (InputError, OSError)):
            raise
        print("csclust: error:", " ".join(str(error).split()), file=sys.stderr)
        return BAD_INPUT
    finally:
        gc.freeze()  # which spares one more walk at exit
