"""Starts the program, and listens to it. crates/hebbflow/src/cli/caller is the other side."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from hebbflow._errors import Error, HebbflowWarning, PipelineError, warn
from hebbflow._program import environment, find_program
from hebbflow._progress import Progress, progress_here

if TYPE_CHECKING:
    from numpy.typing import NDArray

Buffer: TypeAlias = "bytes | NDArray[Any]"

PROTOCOL = 2
EVENT = b"\x1e"
INTERRUPTED = (128 + signal.SIGINT, -signal.SIGINT)
# From this size on, NumPy asks the system for large pages, which fill several times as fast.
LARGE_BUFFER = 4 << 20


class Request(NamedTuple):
    arguments: list[str]
    text: str | None
    """The pipeline, if it has no file."""
    sets: list[str]


class Reply:
    """All that the program has said."""

    def __init__(self) -> None:
        self.answer: dict[str, Any] = {}
        self.buffers: list[Buffer] = []
        self.is_mistake = False
        self._plain = bytearray()

    @property
    def messages(self) -> str:
        """What the command would have printed of errors."""
        return self._plain.decode(errors="replace").strip()

    def listen(self, stream: io.BufferedReader, progress: Progress) -> None:
        for line in stream:
            plain, marker, event = line.partition(EVENT)
            self._plain += plain
            # A program that is killed may stop in the middle of a line.
            if marker and event.endswith(b"\n"):
                self._take(json.loads(event), stream, progress)

    def _take(self, event: dict[str, Any], stream: io.BufferedReader, progress: Progress) -> None:
        match event["event"]:
            case "progress":
                progress.show(event["share"], event["text"])
            case "buffer":
                self.buffers.append(_read_buffer(stream, event["length"]))
            case "warning":
                progress.make_room()
                warn(HebbflowWarning, event["text"])
            case "note":
                progress.make_room()
                print(event["text"], file=sys.stderr)
            case "error":
                self.is_mistake = event["is_mistake"]
            case "answer":
                self.answer = event


def _read_buffer(stream: io.BufferedReader, length: int) -> Buffer:
    if length < LARGE_BUFFER:
        return stream.read(length)
    import numpy as np

    buffer = np.empty(length, np.uint8)
    stream.readinto(buffer.data)
    return buffer


def call(request: Request) -> Reply:
    """Returns only with an answer, and never leaves the program running."""
    reply = Reply()
    command = [find_program(), f"--caller={os.getpid()}", *request.arguments]
    line = json.dumps({"protocol": PROTOCOL, "text": request.text, "sets": request.sets}) + "\n"
    pipe = subprocess.PIPE
    with (
        closing(progress_here()) as progress,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=environment()) as process,
    ):
        assert process.stdin and isinstance(process.stdout, io.BufferedReader)
        try:
            # If the program has refused its arguments, it reads nothing, and its message says why.
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(line.encode())
            reply.listen(process.stdout, progress)
        except BaseException:
            _stop(process, process.stdout, progress)
            raise
    if not reply.answer:
        raise _failure(reply, process.returncode)
    return reply


def _stop(process: subprocess.Popen[bytes], stream: io.BufferedReader, progress: Progress) -> None:
    """Waits while the program saves its cells and cancels its jobs, unless Ctrl-C comes again."""
    try:
        process.terminate()
        # It may warn of jobs that still run. If it was in the middle of a buffer, the rest is nonsense.
        with suppress(Exception):
            Reply().listen(stream, progress)
        stream.read()
        process.wait()
    finally:
        process.kill()
        process.wait()


def _failure(reply: Reply, status: int) -> BaseException:
    if status in INTERRUPTED:
        return KeyboardInterrupt(reply.messages)
    if status < 0:
        cause = "; the system does that when memory runs out" if status == -signal.SIGKILL else ""
        return Error(f"error: hebbflow was ended by signal {-status}{cause}\n{reply.messages}".strip())
    if reply.is_mistake:
        return PipelineError(reply.messages)
    return Error(reply.messages or f"error: hebbflow gave no answer, and exited with status {status}")
