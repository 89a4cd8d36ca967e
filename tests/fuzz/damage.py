"""Usage: damage.py COPIES MODEL... Compiles copies that are cut short or changed outside the weights.

Each must end within 10 s of CPU and 2 GB, with status 0, or with 3 or 4 and a message.
A file input_0.npy beside a model settles its open dimensions.
"""
import random
import struct
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator

import numpy as np
import onnx
from onnx import numpy_helper

from measure import emit

SMALLEST_WEIGHTS = 80  # bytes; anything smaller may be a shape


def onnx_weights(content: bytes) -> Iterator[slice]:
    graph = onnx.load_from_string(content).graph
    constants = [one.t for node in graph.node for one in node.attribute if one.HasField("t")]
    start = 0
    for tensor in [*constants, *graph.initializer]:
        data = numpy_helper.to_array(tensor).tobytes()
        if len(data) >= SMALLEST_WEIGHTS and (found := content.find(data, start)) >= 0:
            start = found + len(data)
            yield slice(found, start)


def tflite_weights(content: bytes) -> Iterator[slice]:
    def number(code: str, at: int) -> int:
        return int(struct.unpack_from(code, content, at)[0])

    def follow(at: int) -> int:
        return at + number("<I", at)

    def field(table: int, index: int) -> int:
        fields = table - number("<i", table)
        offset = number("<H", fields + 4 + 2 * index) if 4 + 2 * index < number("<H", fields) else 0
        return follow(table + offset) if offset else 0

    buffers = field(follow(0), 4)
    for index in range(number("<I", buffers)):
        data = field(follow(buffers + 4 + 4 * index), 0)
        if data and number("<I", data) >= SMALLEST_WEIGHTS:
            yield slice(data + 4, data + 4 + number("<I", data))


def damaged_copies(path: Path, count: int) -> Iterator[bytes]:
    content, rng = path.read_bytes(), random.Random(1)
    is_structure = np.ones(len(content), bool)
    for weights in (tflite_weights if content[4:8] == b"TFL3" else onnx_weights)(content):
        is_structure[weights] = False
    places = np.flatnonzero(is_structure)
    for index in range(count):
        copy = bytearray(content)
        if index % 8 == 0:
            del copy[rng.randrange(len(copy)):]
        else:
            for _ in range(rng.choice([1, 1, 1, 2, 4, 16])):
                at = places[rng.randrange(len(places))]
                copy[at] = rng.choice([0, 127, 255, rng.randrange(256), copy[at] ^ 1 << rng.randrange(8)])
        yield bytes(copy)


def main() -> int:
    paths = [Path(name).resolve() for name in sys.argv[2:]]
    outcomes, faults = [], 0
    for path in paths:
        options = ["-i", str(path.with_name("input_0.npy"))] if emit(path.read_bytes()).status == 2 else []
        for index, copy in enumerate(damaged_copies(path, int(sys.argv[1]) // len(paths))):
            found = emit(copy, *options)
            outcomes.append(found)
            ended_well = found.status == 0 or (found.status in (3, 4) and found.message)
            if not ended_well or found.seconds > 10 or found.megabytes > 2000:
                faults += 1
                print(f"{path}, copy {index}: {found}", flush=True)
    statuses, _, seconds, megabytes = zip(*outcomes)
    print(f"{faults} faults in {len(outcomes)} copies; by status {dict(Counter(statuses))}; "
          f"at most {max(seconds):.2f} s and {max(megabytes):.0f} MB")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main())
