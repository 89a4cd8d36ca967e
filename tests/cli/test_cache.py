"""The folder of program binaries that the command keeps."""
import json
import os
import shutil
import tempfile
import unittest

import numpy as np
from cli_support import CommandTest, node, port, random_array

PREFIX = "texelnet-program-"


class CacheTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.mesa_cache = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, cls.mesa_cache)

    def setUp(self):
        super().setUp()
        self.cache = self.folder / "home/.cache/texelnet"
        self.env = {"HOME": str(self.folder / "home"), "XDG_CACHE_HOME": "", "TEXELNET_CACHE": "",
                    "MESA_SHADER_CACHE_DIR": self.mesa_cache, "MESA_SHADER_CACHE_DISABLE": "false"}
        self.x = random_array(1, 4)
        self.write("x.npy", self.x)
        self.model([node("Relu", ["x"], "y"), node("Neg", ["x"], "z")], [port("x", [1, 4])],
                   [port("y", [1, 4]), port("z", [1, 4])])
        self.programs = json.loads(self.texelnet("inspect", "model.onnx", "--json", "-"))["programs"]

    def bench(self, *flags, **env):
        return self.texelnet("bench", "model.onnx", "--runs", 1, "--timer", "wall-clock", *flags,
                             env={**self.env, **env})

    def cached(self, **env):
        init = json.loads(self.bench("--json", "-", **env))["init"]
        self.assertEqual((init["programs_linked"], self.messages), (self.programs, ""))
        return init["programs_from_cache"]

    def start_run(self, out="out"):
        return self.launch("run", "model.onnx", "-i", "x.npy", "-o", out, env=self.env)

    def check_run(self, process, out="out"):
        self.finish(process, 0)
        self.assert_same(np.load(self.folder / out / "output_0.npy"), np.maximum(self.x, 0))
        self.assert_same(np.load(self.folder / out / "output_1.npy"), -self.x)

    def entries(self):
        return sorted(self.folder.rglob(PREFIX + "*"))

    def test_a_second_start_takes_every_program_from_the_cache(self):
        for cached in (0, self.programs):
            self.assertIn(f" {cached} of {self.programs} programs came from the cache\n", self.bench())
        self.assertEqual(self.cached(), self.programs)
        self.check_run(self.start_run())
        self.assertEqual({entry.parent for entry in self.entries()}, {self.cache})
        self.assertEqual(self.cache.stat().st_mode & 0o077, 0)

    def test_a_second_start_leaves_the_driver_nothing_to_compile(self):
        # One program serves these layers, whose weights take several heights of texture.
        widths = [64, 32, 48, 64, 80, 128, 96, 64]
        weights = {f"w{i}": random_array(widths[i + 1], widths[i], 1, 1) for i in range(7)}
        self.model([node("Conv", [f"x{i}", f"w{i}"], f"x{i + 1}") for i in range(7)],
                   [port("x0", [1, 64, 16, 16])], [port("x7", [1, 64, 16, 16])], weights)
        mesa_cache = self.folder / "mesa"
        mesa_cache.mkdir()
        entries = []
        for _ in range(2):
            self.bench(MESA_SHADER_CACHE_DIR=str(mesa_cache))
            entries.append(set(mesa_cache.rglob("*")))
        self.assertTrue(entries[0])
        self.assertEqual(entries[1], entries[0])

    def test_variables_choose_the_folder(self):
        xdg = str(self.folder / "xdg")
        for env, folder in [({"XDG_CACHE_HOME": xdg}, "xdg/texelnet"),
                            ({"XDG_CACHE_HOME": "relative"}, "home/.cache/texelnet"),
                            ({"XDG_CACHE_HOME": xdg, "TEXELNET_CACHE": "a/b"}, "a/b")]:
            self.assertEqual([self.cached(**env), self.cached(**env)], [0, self.programs])
            self.assertEqual({entry.parent for entry in self.entries()}, {self.folder / folder})
            shutil.rmtree(self.folder / folder)

    def test_without_a_usable_folder_all_else_works(self):
        for env in [{"TEXELNET_CACHE": "off"}, {"HOME": ""}, {"TEXELNET_CACHE": "x.npy/below"}]:
            self.assertEqual([self.cached(**env), self.cached(**env)], [0, 0])
            self.assertEqual(self.entries(), [])

    def test_a_driver_without_binaries(self):
        self.assertIn("the driver offers no program binaries", self.bench(MESA_SHADER_CACHE_DISABLE="true"))
        self.assertEqual(self.entries(), [])

    def test_another_driver_version_starts_afresh(self):
        self.assertEqual([self.cached(), self.cached(MESA_GLES_VERSION_OVERRIDE="3.0"), self.cached()],
                         [0, 0, self.programs])

    def test_damaged_files_are_replaced(self):
        self.cached()
        emptied, halved, *_ = self.entries()
        emptied.write_bytes(b"")
        os.truncate(halved, halved.stat().st_size // 2)
        self.check_run(self.start_run())
        self.assertEqual(self.cached(), self.programs)

    def test_an_entry_that_cannot_be_replaced_leaves_no_temporary_file(self):
        self.cached()
        entries = self.entries()
        entries[0].unlink()
        entries[0].mkdir()
        self.assertEqual(self.cached(), self.programs - 1)
        self.assertEqual(self.entries(), entries)

    def test_processes_share_it(self):
        processes = {f"out{i}": self.start_run(f"out{i}") for i in range(4)}
        for out, process in processes.items():
            self.check_run(process, out)
        self.assertEqual((self.cached(), len(self.entries())), (self.programs, self.programs))

    def test_only_its_own_least_recently_used_files_are_removed(self):
        self.cached()
        entries = used, missing, *_ = self.entries()
        missing.unlink()
        os.utime(used, (1, 1))
        for time, name in enumerate(["notes.txt", PREFIX + "old", PREFIX + "new"], start=2):
            with open(self.cache / name, "wb") as file:
                file.truncate(40 << 20)
            os.utime(self.cache / name, (time, time))
        self.assertEqual(self.cached(), self.programs - 1)
        self.assertEqual(set(self.cache.iterdir()),
                         {self.cache / "notes.txt", self.cache / (PREFIX + "new"), *entries})


if __name__ == "__main__":
    unittest.main()
