"""The emitted module, in a browser."""
import json
import unittest

import numpy as np

from browser import probe
from emit_support import (AWKWARD_NAMES, EmitTest, Net, as_bytes, as_halves, encode_png, heavy_net, node,
                          port, quantized_net, random_array, random_picture, strided_net, upscaler)

SIZES = {"upscaler": [(1, 1), (7, 5), (3, 141), (2, 4200)], "strided": [(3, 4), (6, 271), (10, 6)]}
NOISE = random_array(10000)
MEAN, SCALE = np.array([10, 20, 30]), 0.01


def noise(*shape):
    return NOISE[:np.prod(shape)].reshape(shape)


def blended_net():
    net = Net(1, 3, 6, 5)
    net.conv(net.relu(net.conv("x", 3, 32)), 32, 3)
    return net


def wide_net():
    net = Net(1, 8, 20, 32)
    net.conv("x", 8, 8, size=7, pad=3)
    return net


class Module(EmitTest):
    def emit_all(self):
        self.emit(self.save(upscaler()), "webgl", "--blend", "on", to="upscaler")
        self.emit(self.save(strided_net()), "webgl", "--software", "--bgr", "--mean", "10,20,30",
                  "--scale", SCALE, "--layout", "nhwc", to="strided")
        blended = self.emit(self.save(blended_net()), "webgl", "--blend", "on", "--float-blend",
                            "--tuning", self.tuning("model.onnx", "weights=block"), to="blended")
        self.assertIn('"block":2', (blended / "model.js").read_text())
        self.emit("model.onnx", "webgl", "--precision", "fp16", to="half")
        self.emit(self.save(wide_net()), "webgl", "--software", "--draw-buffers", "8", "--fine-derivatives",
                  "--tuning", self.tuning("model.onnx", "tile=8x2"), to="wide")
        self.emit("model.onnx", "webgl", "--draw-budget", "1", to="parts")
        for name, stored, bytes_each in [("bytes", as_bytes, 1), ("halves", as_halves, 2)]:
            net = heavy_net(stored)
            size = (self.emit(self.save(net), "webgl", to=name) / "model.bin").stat().st_size
            self.assertLess(size, 1.2 * bytes_each * sum(weights.size for weights in net.weights.values()))
        packed = self.emit(self.save(quantized_net()), "webgl", "--gpu", "llvmpipe", "--tuning",
                           self.tuning("model.onnx", "tile=2x4"), to="packed")
        self.assertIn("byte_slice(source_texels[", (packed / "model.js").read_text())
        half, counts = AWKWARD_NAMES
        nodes = [node("Neg", [half], "negated"), node("Add", [counts, "steps"], "sum"),
                 node("Less", [counts, "steps"], "less")]
        model = self.model(nodes, [port(half, [3], np.float16), port(counts, [3], np.int64)],
                           [port("negated", [3], np.float16), port("sum", [3], np.int64),
                            port("less", [3], bool)], {"steps": np.int64([1, 2, 8])})
        self.emit(model, "webgl", to="types")

    def test_plan_json_keeps_to_floats(self):
        folder = self.emit(self.save(quantized_net()), "glsl", "--gpu", "llvmpipe")
        plan = json.loads((folder / "plan.json").read_text())
        self.assertEqual(plan["version"], 1)
        for texture in plan["textures"]:
            self.assertEqual((texture["format"], "codes" in texture), ("RGBA32F", False))

    def test_module(self):
        """One visit does all, since a browser takes long to start."""
        self.emit_all()
        self.picture = random_picture(8, 12, 3)
        self.write("picture.png", encode_png(self.picture))
        self.write("noise", NOISE.tobytes())
        self.write("sizes.json", json.dumps(SIZES).encode())
        for name, seen in probe(self.folder, "probe_module.js").items():
            with self.subTest(name):
                getattr(self, f"check_{name}")(seen)

    def assert_messages(self, messages, *patterns):
        self.assertEqual(len(messages), len(patterns))
        for message, pattern in zip(messages, patterns):
            self.assertRegex(message, pattern)

    def check_upscaler(self, seen):
        self.assertEqual((seen["step"], seen["shape"]), (1, [1, 1, 4, 8400]))
        self.assert_messages([seen["unsized"], *seen["refused"]], "call resize", "^$", "^$", "cannot be")
        for size, result in zip(SIZES["upscaler"], seen["results"], strict=True):
            self.assert_close(result, upscaler()(noise(1, 1, *size)))

    def check_strided(self, seen):
        self.assertEqual((seen["step"], seen["shape"]), (1, [1, 8, 4, 3]))
        self.assert_messages(seen["refused"], "^$", "cannot take 1x2x8x3: .* needs .* >= ", "cannot be")
        for size, result in zip(SIZES["strided"], seen["results"], strict=True):
            self.assert_close(result, strided_net()(noise(1, *size, 3)))

    def check_half(self, seen):
        self.assert_close(seen, blended_net()(noise(1, 3, 6, 5)), 2**-8)

    def check_stored(self, seen):
        nets = [heavy_net(as_bytes), heavy_net(as_halves), quantized_net()]
        for result, net in zip(seen, nets, strict=True):
            self.assert_close(result, net(noise(1, 40, 5, 6)))

    def check_wide(self, seen):
        self.assert_close(seen, wide_net()(noise(1, 8, 20, 32)))

    def check_parts(self, seen):
        x, products = noise(1, 8, 20, 32), 8 * 8 * 7 * 7 * 20 * 32
        self.assert_close(seen["whole"], wide_net()(x))
        self.assertEqual(seen["kept"], seen["whole"])
        self.assert_close(seen["spread"], wide_net()(-x))
        self.assertGreater(seen["flushes"], products / 1e6)
        self.assertGreater(seen["draws"], seen["flushes"])
        self.assertIn(seen["frames"], (10, 11))
        self.assertRegex(seen["unstarted"], "call start")

    def check_types(self, seen):
        self.assertEqual(seen["names"], AWKWARD_NAMES)
        self.assertEqual(seen["outputs"], [["Float32Array", -1, 2.5, -2**-24],
                                           ["BigInt64Array", -2, 2, 70008], ["Uint8Array", 1, 1, 0]])
        self.assertEqual(seen["kept"], [-2, 2, 70008])
        self.assert_messages(seen["refused"], "given 2 elements", "takes integers", r"beyond 2\^24",
                             "an array", "12345 bytes", "status 404", "needs a WebGL2 context")

    def check_pictures(self, seen):
        net, picture = strided_net(), self.picture[None].astype(float)
        encoded = (picture[..., ::-1] - MEAN) * SCALE
        expected = net(encoded)
        self.assert_close(seen["image"], expected)
        self.assert_close(seen["flipped"], net(picture[:, ::-1] / 255))
        self.assert_close(seen["halved"], net(encoded.reshape(1, 4, 2, 6, 2, 3).mean((2, 4))))
        drawn, channel = (np.reshape(seen[key], (6, 10, 4)) for key in ("drawn", "channel"))
        self.assert_close(drawn[..., 2::-1], (expected / SCALE + MEAN) / 255)
        self.assert_close(channel[::-1, :, :3], expected[..., 1:2].repeat(3, 3))
        self.assertEqual(seen["error"], 0)

    def check_guest(self, seen):
        self.assertEqual((seen["changed"], seen["error"]), ([], 0))
        self.assertGreater(seen["compared"], 100)
        for result, sign in zip(seen["results"], [1, -1, 1, 1], strict=True):
            self.assert_close(result, blended_net()(sign * noise(1, 3, 6, 5)))
        self.assertEqual(seen["blindQueries"], 0)
        self.assertRegex(seen["disposed"], "disposed")
        timing = seen["timing"]
        tried = [fault["method"] for fault in timing["rejected"]] + [timing["method"]]
        self.assertEqual(tried, ["elapsed-query", "timestamp-query", "wall-clock"][:len(tried)])
        self.assertEqual(len(timing["passMs"]), seen["passes"])

    def check_loss(self, seen):
        self.assert_messages(seen["failures"], *["context was lost"] * 4)
        self.assert_close(seen["result"], blended_net()(noise(1, 3, 6, 5)))

    def check_lacking(self, seen):
        self.assert_messages(seen, "needs EXT_color_buffer_float", "needs EXT_float_blend")


if __name__ == "__main__":
    unittest.main()
