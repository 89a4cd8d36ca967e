"""Inputs that are too large for the device or the memory budget, and tensors of awkward shapes."""
import re
import unittest

import numpy as np
from onnx import helper

from cli_support import DEMO, CommandTest, encode_png, node, port, random_array, random_picture

INTEGERS = {"pads": [0, 0, 3, 1, 0, 0, 2, 4], "size": [1, 4, 64, 64],
            "one": [1], "two": [2], "back": [-1], "start": [-9999], "far": [9999], "three": [3],
            "zeros": [0, 0], "sides": [2, 3], "block": [64], "hundreds": [200]}
WEIGHTS = {"w": random_array(4, 4, 3, 3) / 3, "wide": random_array(16, 4, 5, 2) / 3,
           "big": random_array(4, 4, 14, 14) / 14,
           "twice": np.array([1, 1, 2, 2], np.float32), "thrice": np.array([1, 1, 3, 1.5], np.float32),
           **{name: np.array(values, np.int64) for name, values in INTEGERS.items()}}


def conv(x, y, **attributes):
    return node("Conv", [x, "w"], y, **{"pads": [1] * 4, **attributes})


class Tiles(CommandTest):
    def open_model(self, *nodes):
        self.write("x.npy", random_array(1, 4, 242, 302))
        return self.model(nodes, [port("x", [1, 4, "height", "width"])], [port("y", None)], WEIGHTS)

    def assert_same_in_tiles(self, model: str, *inputs: str) -> None:
        wholes = self.outputs(model, *inputs)
        self.assertNotIn("tile", self.messages)
        results = self.outputs(model, *inputs, flags=["--memory", 1])
        count = int(re.findall(r"in (\d+) tiles", self.messages)[0])
        self.assertGreater(count, 1)
        self.assertIn(f"tile {count} of {count}", self.messages)
        for tiled, whole in zip(results, wholes, strict=True):
            self.assertEqual(tiled.shape, whole.shape)
            np.testing.assert_allclose(tiled, whole, rtol=0, atol=1e-5)

    def assert_tiles_agree(self, *nodes):
        self.assert_same_in_tiles(self.open_model(*nodes), "x.npy")

    def test_strides_and_a_skip_connection(self):
        self.assert_tiles_agree(
            conv("x", "a", strides=[2, 2]), conv("a", "b", dilations=[2, 3], pads=[2, 3, 2, 3]),
            node("ConvTranspose", ["b", "w"], "c", strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]),
            node("Concat", ["c", "x"], "d", axis=1), node("Softmax", ["d"], "y", axis=1))

    def test_mirrored_borders_and_a_pixel_shuffle(self):
        self.assert_tiles_agree(
            node("Pad", ["x", "pads"], "a", mode="reflect"), node("Conv", ["a", "wide"], "b"),
            node("DepthToSpace", ["b"], "c", blocksize=2),
            node("Slice", ["c", "one", "far", "two", "two"], "d"),
            node("Transpose", ["d"], "y", perm=[0, 3, 2, 1]))

    def test_pools_and_resizing(self):
        self.assert_tiles_agree(
            node("AveragePool", ["x"], "a", kernel_shape=[3, 3], pads=[1] * 4),
            node("MaxPool", ["a"], "b", kernel_shape=[3, 3], strides=[3, 3], auto_pad="SAME_UPPER"),
            node("Resize", ["b", "", "twice"], "c", mode="cubic"),
            node("Resize", ["c", "", "thrice"], "y", mode="linear"))

    def test_any_stride(self) -> None:
        self.assert_tiles_agree(node("Conv", ["x", "big"], "a", strides=[14, 11]), conv("a", "y"))

    def test_padding_to_a_multiple(self) -> None:
        """Half of it goes in front, so the patch must leave the whole's remainder by 64."""
        self.assert_tiles_agree(
            node("Shape", ["x"], "s", start=2), node("Neg", ["s"], "n"), node("Mod", ["n", "block"], "m"),
            node("Div", ["m", "two"], "front"), node("Sub", ["m", "front"], "rear"),
            node("Concat", ["zeros", "front", "zeros", "rear"], "p", axis=0),
            node("Pad", ["x", "p"], "a", mode="reflect"), conv("a", "b"),
            node("Add", ["front", "s"], "ends"), node("Slice", ["b", "front", "ends", "sides"], "y"))

    def test_resizing_to_the_size_of_a_skip_connection(self) -> None:
        for mode in "linear", "nearest":
            with self.subTest(mode):
                self.assert_tiles_agree(
                    conv("x", "a", strides=[2, 2]), node("Shape", ["x"], "s"),
                    node("Resize", ["a", "", "", "s"], "b", mode=mode), node("Add", ["b", "x"], "y"))

    def test_space_to_depth(self) -> None:
        self.assert_tiles_agree(node("SpaceToDepth", ["x"], "y", blocksize=2))

    def test_a_size_in_the_data_is_that_of_the_whole(self) -> None:
        self.assert_tiles_agree(
            node("Shape", ["x"], "s", start=2), node("ReduceMin", ["s"], "n"), node("Cast", ["n"], "f", to=1),
            node("Log", ["f"], "g"), node("Div", ["x", "g"], "y"))

    def test_a_branch_on_the_size_is_that_of_the_whole(self) -> None:
        large, small = (helper.make_graph([node(op, ["x"], op)], op, [], [port(op, None)])
                        for op in ("Relu", "Neg"))
        model = self.open_model(
            node("Shape", ["x"], "s", start=3), node("Greater", ["s", "hundreds"], "c"),
            node("If", ["c"], "y", then_branch=large, else_branch=small))
        self.assert_same_in_tiles(model, "x.npy")
        self.refused(4, "If", "run", model, "-i", "x.npy", "-o", "other", "--any-size")

    def test_an_axis_that_is_needed_whole_stays_whole(self) -> None:
        self.assert_tiles_agree(conv("x", "a"), node("Softmax", ["a"], "y", axis=3))
        self.assert_tiles_agree(node("Slice", ["x", "back", "start", "two", "back"], "y"))

    def test_several_inputs_and_outputs(self) -> None:
        model = self.model(
            [conv("x", "a", strides=[2, 2]), node("Mul", ["a", "guide"], "b"),
             node("Mul", ["b", "gain"], "small"), node("Resize", ["small", "", "twice"], "c", mode="linear"),
             node("Conv", ["c", "wide"], "large"), node("Neg", ["gain"], "apart")],
            [port("x", [1, 4, "h", "w"]), port("guide", [1, 1, "m", "n"]), port("gain", [4, 1, 1])],
            [port(name, None) for name in ("small", "large", "apart")], WEIGHTS)
        self.assert_same_in_tiles(model, self.write("x.npy", random_array(1, 4, 242, 301)),
                                  self.write("guide.npy", random_array(1, 1, 121, 151, seed=1)),
                                  self.write("gain.npy", random_array(4, 1, 1, seed=2)))

    def test_what_needs_the_whole_picture_is_named(self):
        for cause, nodes in [
            ("GlobalAveragePool 'mean': it needs the whole axis",
             [node("GlobalAveragePool", ["x"], "mean"), conv("mean", "a"), node("Mul", ["x", "a"], "y")]),
            ("Softmax 'y': it needs the whole axis",
             [node("Softmax", ["x"], "a", axis=2), node("Softmax", ["a"], "y", axis=3)]),
            ("Resize 'y': its result has a fixed size", [node("Resize", ["x", "", "", "size"], "y")]),
            ("Slice 'y': it does not run forwards",
             [node("Slice", ["x", "back", "start", "two", "back"], "a"),
              node("Slice", ["a", "back", "start", "three", "back"], "y")]),
            ("Pad 'y': at an edge", [node("Pad", ["x", "pads"], "y", mode="wrap")]),
            ("Trilu 'y': its values depend on their position", [node("Trilu", ["x"], "y")]),
            ("Resize 'y': where it reads depends on the input's size",
             [node("Resize", ["x", "", "twice"], "y", mode="linear",
                   coordinate_transformation_mode="align_corners")]),
            ("reaches further", [conv("x", "y", dilations=[60, 60], pads=[60] * 4)]),
        ]:
            with self.subTest(cause):
                self.refused(4, f"budget is 1 MiB; tiles cannot help: .*{cause}",
                             "run", self.open_model(*nodes), "-i", "x.npy", "-o", "out", "--memory", 1)

    def test_a_fixed_size_cannot_be_cut(self):
        self.write("x.npy", random_array(1, 32, 128, 128))
        self.refused(4, "budget is 1 MiB$", "run", self.network(size=128), "-i", "x.npy", "-o", "out",
                     "--memory", 1)

    def test_the_demo(self):
        self.write("in.png", encode_png(random_picture(90, 130, 3)))
        self.texelnet("run", DEMO, "-i", "in.png", "-o", "whole.bmp")
        self.texelnet("run", DEMO, "-i", "in.png", "-o", "tiled.bmp", "--memory", 1, "--limits", "minimum")
        self.assertIn("tiles", self.messages)
        whole, tiled = (np.fromfile(self.folder / name, np.uint8) for name in ("whole.bmp", "tiled.bmp"))
        np.testing.assert_allclose(tiled.astype(int), whole, rtol=0, atol=1)


class GuaranteedMinimum(CommandTest):
    def check(self, nodes, x, expected, **weights):
        model = self.model(nodes, [port("x", [None] * x.ndim)], [port("y", None)], weights)
        got, = self.outputs(model, self.write("x.npy", x), flags=["--limits", "minimum"])
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-4 * abs(expected).max())

    def test_long_and_thin_tensors(self):
        for shape in (1, 1, 300001), (70001, 1, 3), (1, 70001, 3):
            with self.subTest(shape):
                x = random_array(*shape)
                pool = node("MaxPool", ["x"], "y", kernel_shape=[2])
                self.check([pool], x, np.maximum(x[..., 1:], x[..., :-1]))

    def test_long_and_thin_weights(self):
        for rows, columns in (100003, 1), (1, 100003):
            with self.subTest(rows=rows):
                x, w = random_array(1, rows), random_array(rows, columns, seed=1)
                self.check([node("MatMul", ["x", "w"], "y")], x, x.astype(float) @ w, w=w)

    def test_a_tensor_beyond_the_largest_texture_goes_in_tiles(self):
        x = random_array(1, 1, 2050 * 2048 * 4)
        self.check([node("MaxPool", ["x"], "y", kernel_shape=[2], strides=[64])], x,
                   np.maximum(x[..., ::64], x[..., 1::64]))
        self.assertIn("tiles", self.messages)

    def test_a_device_that_renders_only_half_floats(self):
        self.write("x.npy", random_array(1, 32, 16, 16))
        model = self.network()
        expected, = self.outputs(model, "x.npy")
        weak = {"MESA_GLES_VERSION_OVERRIDE": "3.0", "MESA_EXTENSION_OVERRIDE": "-GL_EXT_color_buffer_float"}
        self.texelnet("run", model, "-i", "x.npy", "-o", "out", "--blend", "on", env=weak)
        self.assertIn("only half floats, so the precision is fp16", self.messages)
        np.testing.assert_allclose(np.load(self.folder / "out/output_0.npy"), expected, rtol=0, atol=2e-3)

        counts = np.int32([2**24 - 2, -70001, 3])
        self.texelnet("run", self.identity(([3], np.int32)), "-i", self.write("n.npy", counts), "-o", "out",
                      env=weak)
        self.assert_same(np.load(self.folder / "out/output_0.npy"), counts)

        weak["MESA_EXTENSION_OVERRIDE"] += " -GL_EXT_color_buffer_half_float"
        self.refused(5, "cannot render to floats", "run", model, "-i", "n.npy", "-o", "out", env=weak)


if __name__ == "__main__":
    unittest.main()
