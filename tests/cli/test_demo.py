"""The demo upscaler, from picture to picture."""
import subprocess
import unittest

import numpy as np
import onnx
from onnx import numpy_helper

from cli_support import DEMO, LUMA, SOURCE, CommandTest, catmull_rom, decode_png, encode_png, resize


def convolve(planes, kernel, bias):
    pad = kernel.shape[-1] // 2
    padded = np.pad(planes, [(0, 0), (pad, pad), (pad, pad)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape[2:], axis=(1, 2))
    return np.einsum("iyxhw,oihw->oyx", windows, kernel, optimize=True) + bias[:, None, None]


def upscale_with_numpy(luma):
    weights = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in onnx.load(str(DEMO)).graph.initializer
    }
    planes = luma[None].astype(np.float64)
    for layer in range(1, 6):
        planes = convolve(planes, weights[f"conv{layer}.weight"], weights[f"conv{layer}.bias"])
        planes = np.maximum(planes, 0) if layer < 5 else planes + luma
    height, width = luma.shape
    return planes.reshape(2, 2, height, width).transpose(2, 0, 3, 1).reshape(2 * height, 2 * width)


def psnr(picture, original):
    return 10 * np.log10(255**2 / np.mean((np.clip(picture, 0, 255).round() - original.astype(float))**2))


class Demo(CommandTest):
    sample = decode_png((SOURCE / "harness/demo/sample.png").read_bytes())

    def test_it_matches_numpy(self):
        luma = (self.sample[20:57, 20:81] @ LUMA / 255).astype(np.float32)
        expected = upscale_with_numpy(luma)
        self.write("luma.npy", luma[None, None])
        for flags in [], ["--no-fuse", "--limits", "minimum"], ["--api", "gl"]:
            with self.subTest(flags):
                np.testing.assert_allclose(
                    self.outputs(DEMO, "luma.npy", flags=flags)[0][0, 0], expected, atol=2e-5)

    def test_it_beats_bicubic_in_colour(self):
        height, width = self.sample.shape[0] // 2, self.sample.shape[1] // 2
        original = self.sample[:2 * height, :2 * width]
        small = np.clip(resize(original, height, width, catmull_rom), 0, 255).round().astype(np.uint8)
        self.texelnet("run", DEMO, "-i", self.write("small.png", encode_png(small)), "-o", "big.png")
        big, bicubic = self.read_png("big.png"), resize(small, 2 * height, 2 * width, catmull_rom)
        self.assertEqual(big.shape, original.shape)
        self.assertGreater(psnr(big, original), psnr(bicubic, original) + 0.5)

    def test_quickstart_checks_its_arguments_before_it_installs_or_builds(self):
        for arguments, status, text in [(["--help"], 0, "Usage: harness/quickstart"),
                                        (["a", "b"], 2, "Usage"),
                                        (["missing.png"], 3, "no picture at missing.png")]:
            done = subprocess.run([SOURCE / "harness/quickstart", *arguments], cwd=self.folder, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.assertEqual(done.returncode, status)
            self.assertIn(text, done.stdout)


if __name__ == "__main__":
    unittest.main()
