"""Runs the command once, and measures it."""
import os
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

TEXELNET = os.environ.get("TEXELNET", Path(__file__).resolve().parents[2] / "build/texelnet")


class Outcome(NamedTuple):
    status: int
    message: str
    seconds: float  # of CPU
    megabytes: float


def emit(content: bytes, *options: str) -> Outcome:
    """Compiles a model to GLSL. A run that takes a minute of CPU is ended."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(content)
        # GNU time, because a child of Python counts Python's memory as its own.
        done = subprocess.run(
            ["time", "-qo", "usage", "-f", "%U %S %M",
             TEXELNET, "emit", "model", "--target", "glsl", "-o", "out", *options],
            cwd=folder, capture_output=True, text=True, errors="replace",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (60, 60)))
        user, system, kilobytes = map(float, Path(folder, "usage").read_text().split())
    return Outcome(done.returncode, done.stderr.strip(), user + system, kilobytes / 1000)
