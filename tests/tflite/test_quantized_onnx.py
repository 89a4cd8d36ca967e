"""Quantized ONNX layers, each to within one step of exact arithmetic."""
import unittest

import numpy as np

import references as ref
from command import CommandTest
from grid import grid_for
from onnx_model import EvenGrid, OnnxModel
from tflite_schema import SAME, VALID

MS = "com.microsoft."


def first(x):
    return np.moveaxis(x, -1, 1)


def last(x):
    return np.moveaxis(x, 1, -1)


def conv(x, w):
    """Padded to keep the size."""
    return first(ref.conv(last(x), last(w), (1, 1), SAME))


def narrow_grid(real, dtype):
    """Both ends saturate."""
    return grid_for(0.7 * real, dtype, EvenGrid)


class QuantizedOnnx(CommandTest):
    def activation(self, m, dtype, *shape):
        values = self.random(*shape) + 0.6
        return m.input(values, grid_for(values, dtype, EvenGrid))

    def weights(self, m, *shape, axis=0):
        grid = EvenGrid(np.int8, self.rng.uniform(0.017, 0.05, shape[axis]), axis=axis)
        return m.constant(self.random(*shape), grid)

    def bias(self, m, x, w):
        return m.constant(self.random(len(w.grid.scale)), EvenGrid(np.int32, x.grid.scale * w.grid.scale))

    def qlinear(self, m, op, inputs, y, dtype, after=(), **attributes):
        grid = narrow_grid(y, dtype)
        return m.op(op, [*inputs, *grid.inputs, *after], y, grid, **attributes)

    def test_rounding_is_that_of_a_float32_division(self):
        m = OnnxModel()
        for scale in 0.25, 3, 41, 0.3, 1 / 127.5:
            near_ties = np.float32(np.arange(-300, 300) * 0.5 * scale)
            m.quantize(m.input(near_ties), EvenGrid(np.int8, scale, 3))
        self.check(m)

    def test_per_axis_parameters_and_defaults(self):
        m = OnnxModel()
        x = m.input(self.random(2, 3, 5) * 9)
        m.quantize(x, EvenGrid(np.uint8, [0.1, 0.2, 0.07], [0, 130, 255], axis=1))
        m.op("QuantizeLinear", [x, np.float32(0.05)], x.real, EvenGrid(np.uint8, 0.05))
        m.dequantize(m.input(x.real, EvenGrid(np.int8, [0.1, 0.2], [-9, 30])))
        self.check(m)

    def test_blocks(self):
        m = OnnxModel(opset=21)
        x = m.input(self.rng.integers(-128, 128, (3, 7), np.int8))
        scales, zero_points = self.random(3, 2) + 3, self.rng.integers(-9, 9, (3, 2), np.int8)
        real = (x.real - zero_points.repeat(4, 1)[:, :7]) * scales.repeat(4, 1)[:, :7]
        m.op("DequantizeLinear", [x, scales, zero_points], real, axis=-1, block_size=4)
        m.op("QuantizeLinear", [m.input(real), scales, zero_points], x.stored, axis=-1, block_size=4)
        self.check(m)

    def test_a_pair_with_different_parameters_does_not_cancel(self):
        m = OnnxModel()
        q = m.quantize(m.input(self.random(40)), EvenGrid(np.uint8, 0.02, 100))
        for other in EvenGrid(np.uint8, 0.03, 100), EvenGrid(np.uint8, 0.02, 7):
            m.op("DequantizeLinear", [q, *other.inputs], other.decode(q.stored))
        m.quantize(m.dequantize(q), EvenGrid(np.uint8, 0.02, 200))
        self.check(m)

    def test_moves_between_quantizations(self):
        m, grid = OnnxModel(), EvenGrid(np.uint8, 0.02, 100)
        x = m.input(self.random(3, 5) * 2)
        q, pads = m.quantize(x, grid), np.int64([1, 1, 1, 1])
        m.dequantize(m.op("Pad", [q, pads, np.uint8(7)], grid.decode(np.pad(q.stored, 1, constant_values=7)),
                          grid))
        m.dequantize(m.op("ReduceMax", [q], q.real.max(1, keepdims=True), grid, axes=[1]))
        for other in q, m.quantize(x, EvenGrid(np.uint8, 0.05, 100)):
            m.dequantize(m.op("Concat", [q, other], grid.decode(np.hstack([q.stored, other.stored])), grid,
                              axis=1))
        for value in 0, 0.013, 9:
            padded = m.op("Pad", [m.dequantize(q), pads, np.float32(value)],
                          np.pad(q.real, 1, constant_values=value))
            m.dequantize(m.quantize(padded, grid))
        self.check(m)

    def test_layers_with_weights(self):
        for dtype in np.uint8, np.int8:
            m = OnnxModel()
            x, w = self.activation(m, dtype, 1, 6, 5, 7), self.weights(m, 4, 3, 3, 3)
            b = self.bias(m, x, w)
            y = conv(x.real, w.real) + b.real[:, None, None]
            self.qlinear(m, "QLinearConv", x.triple + w.triple, y, dtype, [b], group=2, pads=[1] * 4)
            x, w = self.activation(m, dtype, 9, 7), self.weights(m, 7, 5, axis=1)
            self.qlinear(m, "QLinearMatMul", x.triple + w.triple, x.real @ w.real, dtype)
            w = self.weights(m, 5, 7)
            b = self.bias(m, x, w)
            y = 0.5 * (x.real @ w.real.T + b.real)
            self.qlinear(m, MS + "QGemm", [*x.triple, *w.triple, b], y, dtype, transB=1, alpha=0.5)
            m.op(MS + "QGemm", x.triple + w.triple, x.real @ w.real.T, transB=1)
            with self.subTest(dtype):
                self.check(m, steps=1)

    def test_integer_products_are_exact(self):
        m = OnnxModel()
        x = m.input(self.rng.integers(0, 256, (1, 3, 5, 7), np.uint8))
        w = self.rng.integers(0, 256, (4, 3, 3, 3), np.uint8)
        m.op("ConvInteger", [x, w, np.uint8(120), np.uint8(99)], np.int32(conv(x.real - 120, w - 99.0)),
             pads=[1] * 4)
        w, columns = self.rng.integers(-64, 64, (7, 2), np.int8), np.int8([-3, 8])
        m.op("MatMulInteger", [x, w, None, columns], np.int32(x.real @ (w - columns)))
        self.check(m)

    def test_dynamic_quantization(self):
        m = OnnxModel()
        for values in self.random(5, 9), self.random(5, 9) + 3, self.random(5, 9) - 3:
            grid = grid_for(values, np.uint8, EvenGrid)
            m.op("DynamicQuantizeLinear", [m.input(values)], (grid.encode(values), *grid.inputs))
        x, w, b = m.input(values), self.weights(m, 9, 4, axis=1), self.random(4)
        y = grid.decode(grid.encode(values)) @ w.real + b
        m.op(MS + "DynamicQuantizeMatMul", [x, *w.triple, b], y)
        q, scale, zero_point = m.outputs[-4:-1]
        m.op(MS + "MatMulIntegerToFloat", [q, w, scale, w.triple[1], zero_point, w.triple[2], b], y)
        m.op("DynamicQuantizeLinear", [m.input(np.zeros(3))], (np.zeros(3, np.uint8), 1.0, np.uint8(0)))
        self.check(m)

    def test_microsoft_operators(self):
        m, dtype = OnnxModel(), np.uint8
        x, other = self.activation(m, dtype, 1, 6, 5, 7), self.activation(m, dtype, 1, 6, 1, 7)
        a, b = x.real, other.real
        self.qlinear(m, MS + "QLinearAdd", x.triple + other.triple, a + b, dtype)
        self.qlinear(m, MS + "QLinearMul", x.triple + other.triple, a * b, dtype)
        self.qlinear(m, MS + "QLinearSigmoid", x.triple, ref.sigmoid(a), dtype)
        self.qlinear(m, MS + "QLinearLeakyRelu", x.triple, np.maximum(a, 0.2 * a), dtype, alpha=0.2)
        self.qlinear(m, MS + "QLinearWhere", [m.input(a > b), *x.triple, *other.triple], np.maximum(a, b),
                     dtype)
        for channels_last, to_last, back in (0, last, first), (1, np.array, np.array):
            self.qlinear(m, MS + "QLinearGlobalAveragePool", x.triple,
                         back(to_last(a).mean((1, 2), keepdims=True)), dtype, channels_last=channels_last)
            self.qlinear(m, MS + "QLinearAveragePool", x.triple,
                         back(ref.pool(np.mean, to_last(a), (3, 2), (1, 2), VALID)), dtype,
                         kernel_shape=[3, 2], strides=[1, 2], channels_last=channels_last)
        grid = EvenGrid(dtype, 1 / 256)
        m.op(MS + "QLinearSoftmax", x.triple + grid.inputs, first(ref.softmax(last(a))), grid,
             axis=1, opset=13)
        m.op(MS + "QLinearSoftmax", x.triple + grid.inputs, ref.softmax(a.reshape(6, 35)).reshape(a.shape),
             grid, axis=2, opset=11)
        grid = narrow_grid(a, dtype)
        m.op(MS + "QLinearConcat", grid.inputs + x.triple + other.triple, np.concatenate([a, b], 2), grid,
             axis=2)
        self.check(m, steps=1)

    def block(self, quantized):
        """Convolutions around a pool, a concatenation and a split, with integers through the moves."""
        m = OnnxModel()

        def on_grid(x, scale, move=lambda x: x):
            return m.dequantize(move(m.quantize(x, EvenGrid(np.uint8, scale, 90)))) if quantized else move(x)

        def layer(x):
            w = self.weights(m, 4, x.stored.shape[1], 1, 1)
            return m.op("Conv", [x, m.dequantize(w)], conv(x.real, w.real))

        def pool(x):
            y = first(ref.pool(np.nanmax, last(x.real), (3, 3), (1, 1), SAME))
            return m.op("MaxPool", [x], y, x.grid, kernel_shape=[3, 3], pads=[1] * 4)

        def middle(x):
            return m.op("Slice", [x, np.int64([1]), np.int64([5]), np.int64([2])], x.real[:, :, 1:5], x.grid)

        x = on_grid(layer(m.input(self.random(1, 3, 6, 7))), 0.061, pool)
        parts = [on_grid(layer(x), 0.23), on_grid(layer(x), 0.17)]
        joined = m.op("Concat", parts, np.concatenate([part.real for part in parts], 1), axis=1)
        m.quantize(layer(on_grid(joined, 0.23, middle)), EvenGrid(np.int8, 0.9))
        return m

    def test_quantization_takes_no_pass_of_its_own(self):
        m = self.block(True)
        passes = self.passes(m.bytes())
        self.assertEqual([one["kernel"] for one in passes],
                         [one["kernel"] for one in self.passes(self.block(False).bytes())])
        self.assertEqual(passes[0]["activations"], ["QuantizeLinear"])
        self.check(m, steps=1)
        self.check(m, "--no-fuse", steps=1)

    def test_parameters_that_do_not_fit_are_refused(self):
        for inputs, words in [([np.float32([1, 2]), np.uint8([0, 0])], "does not fit axis 1"),
                              ([np.float32(1), np.float32(0)], "float32")]:
            m = OnnxModel()
            m.op("QuantizeLinear", [m.input(self.random(2, 3)), *inputs], np.zeros((2, 3), np.uint8))
            self.assert_refused(m.bytes(), 3, words)


if __name__ == "__main__":
    unittest.main()
