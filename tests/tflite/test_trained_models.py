"""Trained TFLite and quantized models, where a folder of them is at hand."""
import os
import sys
import unittest
from pathlib import Path

import numpy as np

from command import CommandTest

MODELS = Path(os.environ.get("TN_SHARED", ""), "models")


def arrays(folder, stem):
    return [np.load(path) for path in sorted(folder.glob(f"{stem}_*.npy"))]


def model_bytes(name):
    return next((MODELS / name).glob("model.*")).read_bytes()


class TrainedModels(CommandTest):
    def test_outputs(self):
        for name in ("blazeface-short-range", "emotion-mini-xception", "mobilenet-v1-uint8",
                     "mobilenet-v2-qdq", "resnet8-int8", "selfie-segmentation", "shufflenet-v2-int8",
                     "style-transfer-fp16"):
            with self.subTest(name):
                folder, tolerance = MODELS / name, MODELS / name / "tolerance"
                outputs = self.outputs(model_bytes(name), arrays(folder, "input"))
                for got, expected in zip(outputs, arrays(folder, "output"), strict=True):
                    bound = float(tolerance.read_text()) if tolerance.exists() else 2e-4 * abs(expected).max()
                    self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
                    np.testing.assert_allclose(got.astype(float), expected, rtol=0, atol=bound)

    def test_the_style_is_not_fixed_at_compile_time(self):
        passes = self.passes(model_bytes("style-transfer-fp16"))
        self.assertEqual(sum(one["name"].startswith("style_params") for one in passes), 26)

    def test_quantization_adds_no_more_than_the_inputs_pass(self):
        quantized, plain = (self.passes(model_bytes(name)) for name in ("mobilenet-v2-qdq", "mobilenet-v2"))
        self.assertLessEqual(len(quantized), len(plain) + 1)


if __name__ == "__main__":
    if not MODELS.is_dir():
        sys.exit(77)
    unittest.main()
