"""What the tests of ONNX models share."""
import numpy as np

from command import CommandTest, texelnet
from onnx_model import OnnxModel

__all__ = ["GraphTest", "OnnxModel", "ints", "texelnet"]


def ints(*values):
    return np.array(values, np.int64)


class GraphTest(CommandTest):
    def check_each(self, model, *flags, rtol, atol):
        """Holds every element to its own size, where `check` holds it to that of the largest."""
        outputs = self.outputs(model.bytes(), [x.stored for x in model.inputs], *flags)
        self.assertEqual(len(outputs), len(model.outputs))
        for got, expected in zip(outputs, model.outputs):
            with self.subTest(expected.name):
                self.assertEqual((got.dtype, got.shape), (expected.stored.dtype, expected.stored.shape))
                np.testing.assert_allclose(got, expected.stored, rtol=rtol, atol=atol)
