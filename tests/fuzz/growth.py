"""Usage: growth.py [NODES...]. Prints the CPU time and memory of compiling graphs of several forms."""
import sys
from typing import Callable, Iterator

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from measure import emit

node = helper.make_node
Nodes = Iterator[NodeProto]
WEIGHTS = {"w": np.ones((8, 8, 3, 3), np.float32), "k": np.float32(1.5),
           "pads": np.array([0, 0, 0, 1, 0, 0, 0, 0], np.int64)}


def layers(count: int) -> Nodes:
    for i in range(0, count, 2):
        yield node("Conv", [f"t{i}", "w"], [f"t{i + 1}"], pads=[1] * 4)
        yield node("Relu", [f"t{i + 1}"], [f"t{i + 2}"])


def pointwise(count: int) -> Nodes:
    for i in range(count):
        yield node("Mul", [f"t{i}", f"t{max(i - 1, 0)}"], [f"t{i + 1}"])


def scalings(count: int) -> Nodes:
    yield node("Conv", ["t0", "w"], ["t1"])
    for i in range(1, count):
        yield node("Mul" if i % 2 else "Add", [f"t{i}", "k"], [f"t{i + 1}"])


def views(count: int) -> Nodes:
    for i in range(0, count, 2):
        yield node("Transpose", [f"t{i}"], [f"t{i + 1}"], perm=[0, 2, 3, 1])
        yield node("Tanh", [f"t{i + 1}"], [f"t{i + 2}"])


def paddings(count: int) -> Nodes:
    for i in range(count):
        yield node("Pad", [f"t{i}", "pads"], [f"t{i + 1}"])


def branches(count: int) -> Nodes:
    """All are alive at once."""
    for i in range(1, count):
        yield node("Conv", ["t0", "w"], [f"t{i}"])
    yield node("Concat", [f"t{i}" for i in range(1, count)], ["y"], axis=1)


def distinct(count: int) -> Nodes:
    """No two passes share a program."""
    for i in range(0, count, 10):
        yield node("Conv", [f"t{i}", "w"], [f"t{i + 1}"], pads=[1] * 4)
        for j in range(1, 10):
            yield node(["Sin", "Cos", "Tanh"][i // 10 // 3**(j - 1) % 3], [f"t{i + j}"], [f"t{i + j + 1}"])


FORMS: list[Callable[[int], Nodes]] = [layers, pointwise, scalings, views, paddings, branches, distinct]


def model_of(nodes: list[NodeProto]) -> bytes:
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
             for name, shape in [("t0", [1, 8, 8, 8]), (nodes[-1].output[0], None)]]
    weights = [numpy_helper.from_array(value, name) for name, value in WEIGHTS.items()]
    graph = helper.make_graph(nodes, "growth", ports[0], ports[1], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()


if __name__ == "__main__":
    for form in FORMS:
        for count in map(int, sys.argv[1:] or ["1000", "10000"]):
            found = emit(model_of(list(form(count))))
            print(f"{form.__name__:10} {count:6} nodes {found.seconds:6.2f} s {found.megabytes:5.0f} MB",
                  found.message if found.status else "", flush=True)
