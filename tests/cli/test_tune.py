"""`texelnet tune`, and what the other commands do with its file."""
import re
import unittest

import numpy as np

from cli_support import CommandTest, node, port, random_array


class Tuning(CommandTest):
    def setUp(self):
        super().setUp()
        self.x, self.w = random_array(1, 8, 12, 16), random_array(8, 8, 3, 3, seed=1)
        self.write("x.npy", self.x)
        self.conv("model.onnx", self.w)

    def conv(self, name, weights):
        return self.model([node("Conv", ["x", "w"], "y")], [port("x", self.x.shape)],
                          [port("y", [1, 8, 10, 14])], {"w": weights}, name)

    def assert_right(self, *flags):
        windows = np.lib.stride_tricks.sliding_window_view(self.x, (3, 3), (2, 3))
        np.testing.assert_allclose(self.outputs("model.onnx", "x.npy", flags=flags)[0],
                                   np.einsum("ncyxij,ocij->noyx", windows, self.w), atol=1e-4)

    def draws(self, model, tuning):
        self.texelnet("inspect", model, "--tuning", tuning, "--json", "plan.json")
        return [p["draws"] for p in self.read_json("plan.json")["passes"] if p["kernel"] == "conv"]

    def quick_tuning(self):
        text = self.texelnet("tune", "model.onnx", "-o", "-", "--max-seconds", "0.001")
        self.assertIn("the time ran out", self.messages)
        return re.sub(r"algorithm=\w+", "algorithm=winograd", text)

    def test_every_trial_is_shown_and_the_result_stays_right(self):
        self.texelnet("tune", "model.onnx", "-o", "model.tuning", "--max-seconds", 3600)
        steps = re.findall(r"^\[ ?(\d+)/(\d+)\]", self.messages, re.MULTILINE)
        self.assertEqual([int(done) for done, _ in steps], list(range(1, int(steps[0][1]) + 1)))
        self.assertNotIn("rejected", self.messages)
        self.assertRegex((self.folder / "model.tuning").read_text(),
                         r"^texelnet-tuning 1\nmodel \w{8}\nrenderer .+\nlayer conv:1x8x12x16:\S+ tile=.*\n$")
        self.assert_right("--tuning", "model.tuning")

    def test_a_file_applies_only_to_its_model_and_device(self):
        text = self.quick_tuning()
        self.write("mine", text.encode())
        self.write("foreign", re.sub("renderer .*", "renderer Other GPU", text).encode())
        self.assertEqual(self.draws("model.onnx", "mine"), [3])
        self.assert_right("--tuning", "mine")
        self.assertEqual(self.draws("model.onnx", "foreign"), [1])
        self.assertIn("another device, Other GPU", self.messages)
        self.assertEqual(self.draws(self.conv("other.onnx", -self.w), "mine"), [1])
        self.assertIn("another model", self.messages)

        self.texelnet("emit", "model.onnx", "--target", "glsl", "-o", "out", "--tuning", "foreign")
        self.assertNotIn("warning", self.messages)
        self.assertTrue(any("ROW_MIX" in path.read_text() for path in (self.folder / "out").glob("*.frag")))

    def test_a_wrong_file_is_refused(self):
        self.refused(3, "no tuning file", "inspect", "model.onnx", "--tuning", "x.npy")
        self.refused(3, "missing.tuning: ", "inspect", "model.onnx", "--tuning", "missing.tuning")
        self.refused(2, "-o FILE", "tune", "model.onnx")


if __name__ == "__main__":
    unittest.main()
