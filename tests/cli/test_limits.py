"""Small files that ask for too much are refused by name, before anything large is allocated."""
import os
import unittest

import numpy as np
from onnx import helper

from cli_support import CommandTest, node, port


def filled(name, *shape):
    """The nodes of a constant of that shape, which the file only describes."""
    return [node("Constant", [], f"{name}_shape", value_ints=shape),
            node("ConstantOfShape", [f"{name}_shape"], name)]


class Limits(CommandTest):
    def assert_refused(self, cause, model):
        with open(self.folder / "messages", "w+") as messages:
            process = self.launch("emit", model, "--target", "glsl", "-o", "out", stdout=messages,
                                  stderr=messages)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            messages.seek(0)
            self.assertRegex(messages.readlines()[-1], cause)
        self.assertEqual(process.returncode, 4)
        self.assertLess(usage.ru_maxrss, 400 * 1024)

    def graph(self, *nodes, **weights):
        return self.model(nodes, [port("x", [1])], [port("y", None)], weights)

    def test_file_size(self):
        os.truncate(self.folder / self.write("huge.onnx", b"\x08\x07"), 2**31)
        self.assert_refused("limit of 2 GiB", "huge.onnx")

    def test_nodes(self):
        def field(number, content):
            length = [len(content) >> shift & 127 | (128 if shift < 21 else 0) for shift in (0, 7, 14, 21)]
            return bytes([number << 3 | 2, *length]) + content

        graph = field(1, field(4, b"Abs")) * (2**18 + 1)
        self.assert_refused("limit of 262144 nodes", self.write("many.onnx", b"\x08\x07" + field(7, graph)))

    def test_nesting(self):
        inner = node("Abs", ["x"], "y")
        for _ in range(17):
            inner = node("If", ["x"], "y", then_branch=helper.make_graph([inner], "g", [], [port("y", None)]))
        self.assert_refused("limit of 16 nested graphs", self.graph(inner))

    def test_elements(self):
        self.assert_refused("ConstantOfShape 'y'.*limit of 268435456 elements",
                            self.graph(*filled("y", 2**40, 2**40)))

    def test_the_size_of_a_folded_constant(self):
        count = node("Range", ["zero", "many", "one"], "y")
        self.assert_refused("Range 'y'.*limit of 102. MiB",
                            self.graph(count, zero=np.float32(0), many=np.float32(2**28), one=np.float32(1)))
        self.assert_refused("ConstantOfShape 'y'.*limit", self.graph(*filled("y", 2**14, 2**14)))

    def test_the_work_of_folding(self):
        for costly in [
            node("MatMul", ["a", "a"], "y"),
            node("Conv", ["a", "a"], "y", pads=[100] * 4),
            node("MaxPool", ["a"], "y", kernel_shape=[1000, 1000]),
        ]:
            with self.subTest(costly.op_type):
                self.assert_refused(f"{costly.op_type} 'y'.*folding constants",
                                    self.graph(*filled("a", 1, 1, 1500, 1500), costly))


if __name__ == "__main__":
    unittest.main()
