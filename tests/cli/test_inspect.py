"""The commands inspect and verify."""
import json
import unittest

import numpy as np

from cli_support import AWKWARD_NAMES, DEMO, CommandTest, node, port


class Inspect(CommandTest):
    def plan(self, *flags, model="model.onnx"):
        return json.loads(self.texelnet("inspect", model, "--json", "-", *flags))

    def deep_pass(self, *flags):
        return next(found for found in self.plan(*flags)["passes"] if "deep" in found["nodes"])

    def statuses(self, *flags):
        return {found["name"]: found["status"] for found in self.plan(*flags)["nodes"]}

    def test_json_accounts_for_every_node(self):
        plan = self.plan(model=self.network())
        self.assertEqual([(found["name"], found["op"], found["status"]) for found in plan["nodes"]],
                         [("deep", "Conv", "executed"), ("relu", "Relu", "fused"),
                          ("negated", "Neg", "folded"), ("mix", "Conv", "executed"),
                          ("sigmoid", "Sigmoid", "fused"), ("pool", "GlobalAveragePool", "executed"),
                          ("flatten", "Flatten", "view"), ("dense", "MatMul", "executed")])
        for found in plan["nodes"]:
            if found["status"] in ("executed", "fused"):
                self.assertIn(found["name"], plan["passes"][found["pass"]]["nodes"])
            else:
                self.assertIsNone(found["pass"])
        deep = plan["passes"][plan["nodes"][0]["pass"]]
        self.assertEqual((deep["nodes"], deep["activations"], deep["draws"], deep["blend"], deep["macs"]),
                         (["deep", "relu"], ["Relu"], 1, False, 8 * 32 * 9 * 16 * 16))
        self.assertGreaterEqual(plan["weight_bytes"], 8 * 32 * 9 * 4)
        self.assertGreaterEqual(plan["texture_bytes"], 32 * 16 * 16 * 4)
        self.assertLess(max(found["program"] for found in plan["passes"]), plan["programs"])

    def test_no_fuse(self):
        self.network()
        for flags, expected in [(["--no-fuse"], ("executed", "executed")),
                                (["--no-fuse=Relu"], ("executed", "fused")),
                                (["--no-fuse=sig*"], ("fused", "executed")),
                                (["--no-fuse=relu", "--no-fuse=Sigmoid"], ("executed", "executed"))]:
            statuses = self.statuses(*flags)
            self.assertEqual((statuses["relu"], statuses["sigmoid"]), expected, flags)

    def test_a_fused_activation_turns_blending_off(self):
        self.network()
        for flags, blends in [([], False), (["--no-fuse"], True),
                              (["--no-fuse", "--limits", "minimum"], False)]:
            deep = self.deep_pass("--blend", "on", *flags)
            self.assertEqual((deep["draws"] > 1, deep["blend"]), (True, blends), flags)

    def test_the_text_says_what_the_json_does(self):
        text = self.texelnet("inspect", self.network(), "--nodes", "--blend", "on", "--json", "plan.json")
        plan = self.read_json("plan.json")
        deep = plan["passes"][plan["nodes"][0]["pass"]]
        self.assertRegex(text, rf"conv +\S+ +{deep['draws']} +590 k +Conv\+Relu +deep")
        self.assertIn(f"no blending: {deep['blend_reason']}", text)
        self.assertIn("Nodes: 4 executed, 2 fused, 1 as free views, 1 folded", text)
        self.assertIn("the largest texture is " + "x".join(map(str, plan["largest_texture"])), text)
        self.assertRegex(text, r"(?m)^Flatten +view +- +flatten$")

    def test_shape(self):
        plan = self.plan("--shape", "luma=1x1x20x30", model=DEMO)
        self.assertEqual(plan["outputs"], [{"name": "upscaled", "type": "float32", "shape": [1, 1, 40, 60]}])

    def test_a_shader_by_number_or_name(self):
        index = self.plan(model=self.network())["nodes"][0]["pass"]
        shaders = {
            self.texelnet("inspect", "model.onnx", "--shader", name)
            for name in (index, "deep", "relu")
        }
        self.assertEqual(len(shaders), 1)
        self.assertTrue(shaders.pop().startswith("#version 300 es\n"))

    def test_the_ir_never_gets_into_the_json(self):
        self.plan("--dump-ir", model=self.network())
        self.assertIn("deep", self.messages)
        self.assertIn(self.messages, self.texelnet("inspect", "model.onnx", "--dump-ir"))

    def test_names_stay_text(self):
        self.network(AWKWARD_NAMES)
        self.assertEqual(list(self.statuses())[:2], AWKWARD_NAMES)
        for arguments in ["inspect", "--nodes", "--dump-ir"], ["verify", "--no-fuse"]:
            text = self.texelnet(*arguments, "model.onnx")
            self.assertIn(r'"a;b,c"\n</script>', text)
            self.assertIn("größe %s%n", text)
            self.assertIn(r"\x1b[2J\u009b\u202e" + "\U0001f600", text)
            self.assertTrue(text.replace("\n", "").isprintable())

    def test_a_name_that_is_not_utf8(self):
        model = (self.folder / self.network(["de##", "relu"])).read_bytes()
        self.write("model.onnx", model.replace(b"de##", b"de\xff\xc3"))
        self.assertIn("de\ufffd\ufffd", self.statuses())
        self.assertIn(r"de\xff\xc3", self.texelnet("inspect", "model.onnx"))


class Verify(CommandTest):
    def test_agreement(self):
        text = self.texelnet("verify", self.network(), "--input-range=-1,1")
        self.assertRegex(text, r"conv +2048 +\S+ +ok +deep")
        self.assertIn("The shaders agree with the CPU.", text)

    def test_the_first_pass_that_differs_is_named(self):
        """The product is beyond half floats."""
        self.model([
            node("Sqrt", ["x"], "root"),
            node("Mul", ["root", "x"], "product"),
            node("Sqrt", ["product"], "y")
        ], [port("x", [1, 4, 8, 8])], [port("y", None)])
        self.write("x.npy", np.full([1, 4, 8, 8], 10000.0))
        flags = ["verify", "model.onnx", "--no-fuse", "--precision", "fp16"]
        self.assertRegex(self.refused(1, "'product', is the first", *flags, "-i", "x.npy"),
                         "DIFFERS +product")
        self.refused(1, "'product'.*overflows half floats", *flags, "--input-range", "9000,10000")
        self.assertRegex(self.texelnet(*flags), r"Pass \d, '\w+', loses most precision: \S+e-04")

    def test_an_integer_past_24_bits_may_be_rounded_on_the_way(self):
        squares = [node("Mul", [name, name], name * 2) for name in "ab"]
        self.model([*squares, node("Sub", ["aa", "bb"], "y")],
                   [port(name, [64], np.int32) for name in "ab"], [port("y", None, np.int32)])
        self.assertIn("agree", self.texelnet("verify", "model.onnx", "--input-range", "5000,6000"))

    def test_random_inputs_follow_the_seed(self):
        self.network()
        first, again, other = (self.texelnet("verify", "model.onnx", "--seed", seed) for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)


if __name__ == "__main__":
    unittest.main()
