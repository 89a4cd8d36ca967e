"""Runs the texelnet command in a temporary folder, on models and pictures that the tests make."""
import json
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

SOURCE = Path(os.environ.get("TN_SOURCE", Path(__file__).resolve().parents[2]))
TEXELNET = Path(os.environ.get("TEXELNET", SOURCE / "build/texelnet")).resolve()
SHARED = Path(os.environ.get("TN_SHARED", SOURCE.parent / "shared"))
DEMO = SOURCE / "harness/demo/upscale2x.onnx"
LUMA = np.array([0.299, 0.587, 0.114])

# Separators, quotes, a newline, markup, formulas, terminal controls and a character beyond 16 bits.
AWKWARD_NAMES = ['*/ "a;b,c"\n</script><img src=x onerror="document.title=1">größe %s%n\\',
                 "=SUM(A1:A9)\x1b[2J\x9b\u202e\U0001f600"]

# No vendor file, so no driver answers.
WITHOUT_GL = {"__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull}


def random_array(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def random_picture(*shape):
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


def node(op, inputs, output, name=None, **attributes):
    return helper.make_node(op, inputs, [output], name or output, **attributes)


def port(name, shape, dtype=np.float32):
    code = numpy_helper.from_array(np.zeros(1, dtype)).data_type
    return helper.make_tensor_value_info(name, code, shape)


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encode_png(pixels, palette=None, extra=b""):
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    colour_type = 3 if palette is not None else {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, colour_type, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(pixels.dtype.newbyteorder(">")).tobytes() for row in pixels)
    if palette is not None:
        extra += png_chunk(b"PLTE", palette.tobytes())
    return (b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + extra
            + png_chunk(b"IDAT", zlib.compress(rows)) + png_chunk(b"IEND", b""))


def paeth(left, up, corner):
    return min((left, up, corner), key=lambda value: abs(left + up - corner - value))


def decode_png(data):
    """Only 8-bit files without a palette or interlacing. Gives height x width x channels."""
    width, height, depth, colour_type = struct.unpack(">IIBB", data[16:26])
    assert data.startswith(b"\x89PNG") and depth == 8
    channels = {0: 1, 4: 2, 2: 3, 6: 4}[colour_type]
    packed, at = b"", 8
    while at < len(data):
        size, kind = struct.unpack(">I4s", data[at:at + 8])
        packed += data[at + 8:at + 8 + size] if kind == b"IDAT" else b""
        at += 12 + size
    predictors = [lambda *_: 0, lambda left, *_: left, lambda _, up, __: up,
                  lambda left, up, _: (left + up) // 2, paeth]
    rows = [[0] * ((width + 1) * channels)]
    for kind, *line in np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1).tolist():
        row, above = [0] * channels, rows[-1]
        for i, byte in enumerate(line):
            row.append((byte + predictors[kind](row[i], above[i + channels], above[i])) % 256)
        rows.append(row)
    return np.array(rows, np.uint8)[1:, channels:].reshape(height, width, channels)


def triangle(x):
    return np.maximum(1 - abs(x), 0)


def catmull_rom(x):
    x = abs(x)
    return np.select([x < 1, x < 2], [1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * (x - 1) * (x - 2)**2])


def resize(pixels, height, width, kernel):
    def weights(old, new):
        centres = (np.arange(new)[:, None] + 0.5) * old / new
        matrix = kernel((np.arange(old) + 0.5 - centres) / max(old / new, 1))
        return matrix / matrix.sum(axis=1, keepdims=True)

    return np.einsum("yi,xj,ij...->yx...", weights(pixels.shape[0], height), weights(pixels.shape[1], width),
                     pixels, optimize=True)


class CommandTest(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def launch(self, *arguments, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([TEXELNET, *map(str, arguments)], cwd=self.folder, encoding="utf-8",
                                env={**os.environ, **(env or {})}, **options)

    def finish(self, process, status):
        output, self.messages = process.communicate(timeout=300)
        self.assertEqual(process.returncode, status, self.messages)
        return output

    def texelnet(self, *arguments, **options):
        return self.finish(self.launch(*arguments, **options), 0)

    def refused(self, status, cause, *arguments, **options):
        """The last line of the messages names the cause, and nothing is left behind."""
        before = self.snapshot()
        output = self.finish(self.launch(*arguments, **options), status)
        self.assertRegex(self.messages.splitlines()[-1], f"^texelnet: .*{cause}")
        self.assertEqual(self.snapshot(), before)
        return output

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def write(self, name, content):
        if isinstance(content, np.ndarray):
            with open(self.folder / name, "wb") as file:
                np.save(file, content)
        else:
            (self.folder / name).write_bytes(content)
        return name

    def read_json(self, name):
        return json.loads((self.folder / name).read_text(), parse_constant=self.fail)

    def read_png(self, name):
        return decode_png((self.folder / name).read_bytes())

    def model(self, nodes, inputs, outputs, weights=None, name="model.onnx"):
        initializers = [numpy_helper.from_array(value, key) for key, value in (weights or {}).items()]
        graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)]),
                  str(self.folder / name))
        return name

    def identity(self, *ports):
        """A model that gives back its inputs, each described as (shape, dtype)."""
        return self.model([node("Identity", [f"x{i}"], f"y{i}") for i in range(len(ports))],
                          [port(f"x{i}", *described) for i, described in enumerate(ports)],
                          [port(f"y{i}", *described) for i, described in enumerate(ports)])

    def network(self, names=("deep", "relu"), name="model.onnx", size=16):
        """Has a node of each status, and a sum of 288 products, which --blend on splits."""
        nodes = [node("Conv", ["x", "w1"], "a", names[0], pads=[1] * 4), node("Relu", ["a"], "b", names[1]),
                 node("Neg", ["w2"], "negated"), node("Conv", ["b", "negated"], "mix"),
                 node("Sigmoid", ["mix"], "sigmoid"), node("GlobalAveragePool", ["sigmoid"], "pool"),
                 node("Flatten", ["pool"], "flatten"), node("MatMul", ["flatten", "w3"], "y", "dense")]
        weights = {"w1": random_array(8, 32, 3, 3), "w2": random_array(4, 8, 1, 1), "w3": random_array(4, 3)}
        return self.model(nodes, [port("x", [1, 32, size, size])], [port("y", [1, 3])], weights, name)

    def outputs(self, model, *files, flags=()):
        """Runs the model, and gives its outputs."""
        with tempfile.TemporaryDirectory() as out:
            self.texelnet("run", model, *[word for file in files for word in ("-i", file)], "-o", out, *flags)
            return [np.load(Path(out, f"output_{i}.npy")) for i in range(len(os.listdir(out)))]

    def assert_same(self, got, expected):
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
        np.testing.assert_array_equal(got, expected)
