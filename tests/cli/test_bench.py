"""The reports of bench. No test depends on how long anything takes: each checks the reports against
the raw times that they were made from."""
import csv
import io
import json
import os
import pty
import time
import unittest

import numpy as np

from cli_support import AWKWARD_NAMES, CommandTest, node, port, random_array

QUICK = ["--warmup", 2, "--runs", 5, "--timer", "wall-clock"]
NO_QUERIES = {"MESA_EXTENSION_OVERRIDE": "-GL_EXT_disjoint_timer_query"}
STUDENT_T_FOR_FIVE_RUNS = 4.604


def section(text, title):
    """The rows of a table, each split into words."""
    table = text.split(f"= {title} =")[1].split("\n\n")[0]
    return [line.split() for line in table.splitlines()[2:]]


def steps_of(report):
    return [report["upload"], *report["passes"], report["readback"]]


def pass_of(report, name):
    return next(found for found in report["passes"] if name in found["nodes"])


class BenchTest(CommandTest):
    def bench(self, *arguments, **options):
        self.text = self.texelnet("bench", *arguments, "--json", "report.json", **options)
        return self.read_json("report.json")


class Reports(BenchTest):
    def test_statistics_come_from_the_raw_times(self):
        report = self.bench(self.network(), *QUICK)
        self.assertEqual((report["warmup"]["count"], report["median_ms"]), (2, report["steady"]["median_ms"]))
        for times in report["steady"], report["timed"], *steps_of(report):
            raw = np.array(times["raw_ms"])
            self.assertEqual((len(raw), times["count"], (raw > 0).all()), (5, 5, True))
            np.testing.assert_allclose(
                [times[f"{key}_ms"] for key in ("first", "min", "max", "avg", "std", "median", "p95")],
                [raw[0], raw.min(), raw.max(), raw.mean(), raw.std(), np.median(raw), np.percentile(raw, 95)],
                rtol=1e-6)
        parts = [report["init"][f"{key}_ms"] for key in ("import", "compile", "link", "upload")]
        self.assertGreater(min(*parts, report["first_ms"], report["peak_host_bytes"]), 0)
        self.assertGreaterEqual(report["init_ms"], sum(parts))
        self.assertTrue((np.sum([step["raw_ms"] for step in steps_of(report)], axis=0)
                         <= report["timed"]["raw_ms"]).all())

    def test_terminal(self):
        report = self.bench(self.network(), *QUICK)
        self.assertEqual(self.messages, "")
        self.assertRegex(self.text, rf"Steady state +5 .* {report['median_ms']:.3f} ")
        rows = section(self.text, "Run Order")
        averages = np.array([step["avg_ms"] for step in steps_of(report)])
        self.assertEqual((rows[0][-1], rows[-1][-1]), ("upload", "read-back"))
        shares = np.array([[float(word[:-1]) for word in row if word.endswith("%")] for row in rows])
        percentages = 100 * averages / averages.sum()
        np.testing.assert_allclose(shares.T, [percentages, percentages.cumsum()], atol=0.01)

        deep = pass_of(report, "deep")
        np.testing.assert_allclose(
            [float(word.rstrip("%")) for word in next(row for row in rows if row[0] == "Conv+Relu")[5:10]],
            [deep["bytes_written"] / 1e3, 1, 1, deep["macs"] / deep["avg_ms"] / 1e6,
             (deep["bytes_read"] + deep["bytes_written"]) / 1e3], atol=0.051)
        self.assertEqual(section(self.text, "Top by Computation Time")[0][:3], rows[averages.argmax()][:3])
        convs = next(row for row in section(self.text, "Summary by node type") if row[0] == "Conv")
        self.assertEqual(convs[1], "2")
        both = deep["avg_ms"] + pass_of(report, "mix")["avg_ms"]
        self.assertAlmostEqual(float(convs[2]), both, delta=0.001)
        self.assertEqual([" ".join(row) for row in section(self.text, "Nodes without a pass of their own")], [
            "Relu fused relu, into deep", "Neg folded negated", "Sigmoid fused sigmoid, into mix",
            "Flatten view flatten"])

    def test_csv(self):
        report = self.bench(self.network(AWKWARD_NAMES), *QUICK, "--csv", "report.csv")
        text = (self.folder / "report.csv").read_text()
        header, *rows, total = csv.reader(io.StringIO(text), delimiter=";")
        self.assertEqual(";".join(header),
                         "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)")
        self.assertEqual({len(row) for row in rows}, {6})
        self.assertEqual(rows[0][:4], [AWKWARD_NAMES[0], "Status.EXECUTED", "Conv", "conv"])
        self.assertAlmostEqual(float(rows[0][4]), pass_of(report, AWKWARD_NAMES[0])["avg_ms"], delta=0.001)
        self.assertTrue(rows[1][0].startswith(r"'=SUM(A1:A9)\x1b"))
        self.assertEqual(rows[1][1:], ["Status.NOT_RUN", "Relu", AWKWARD_NAMES[0], "", ""])
        self.assertEqual(rows[2], ["negated", "Status.OPTIMIZED_OUT", "Neg", "folded", "", ""])
        self.assertEqual(total[:4], ["Total", "", "", ""])
        self.assertAlmostEqual(float(total[4]), sum(step["avg_ms"] for step in steps_of(report)), delta=0.001)
        self.assertAlmostEqual(float(total[4]), sum(float(row[4] or 0) for row in rows), delta=0.01)
        self.assertTrue(self.text.replace("\n", "").isprintable())

    def test_trace(self):
        report = self.bench(self.network(AWKWARD_NAMES), *QUICK, "--trace", "trace.json")
        trace = self.read_json("trace.json")
        self.assertEqual(trace["otherData"]["timer"], "wall-clock")
        cpu, gpu = ([event for event in trace["traceEvents"] if event.get("cat") == kind]
                    for kind in ("cpu", "gpu"))
        self.assertEqual([event["name"] for event in gpu], [found["name"] for found in report["passes"]] * 5)
        raw = np.transpose([found["raw_ms"] for found in report["passes"]]).ravel()
        np.testing.assert_allclose([event["dur"] / 1e3 for event in gpu], raw, atol=2e-6)
        self.assertLessEqual({"import", "compile", "first run", "warm-up", "run", "upload", "read-back"},
                             {event["name"] for event in cpu})
        for events in cpu, gpu:
            spans = np.round([(event["ts"], event["ts"] + event["dur"]) for event in events], 3)
            self.assertEqual([(a, b) for a in spans for b in spans if a[0] < b[0] < a[1] < b[1]], [])

    def test_a_report_on_standard_output_is_alone_there(self):
        report = json.loads(self.texelnet("bench", self.network(), "--runs", 1, "--warmup", 0, "--json", "-"))
        self.assertEqual((report["warmup"]["count"], report["warmup"]["avg_ms"]), (0, None))

    def test_progress_is_shown_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.bench(self.network(), *QUICK, stderr=theirs)
        self.assertIn(b"\rWarm-up 1 of 2", os.read(ours, 4096))


class Measuring(BenchTest):
    def test_the_timer_is_named_with_those_rejected(self):
        report = self.bench(self.network(), "--runs", 2)
        methods = [rejected["timer"] for rejected in report["timers_rejected"]] + [report["timer"]]
        self.assertEqual(methods, ["elapsed-query", "timestamp-query", "wall-clock"][:len(methods)])
        self.assertRegex(self.text, rf"Timer: +{report['timer']}\n")
        for rejected in report["timers_rejected"]:
            self.assertIn(f"rejected {rejected['timer']}: {rejected['reason']}", self.text)
        self.assertGreater(min(found["avg_ms"] for found in report["passes"]), 0)

    def test_without_timer_queries(self):
        report = self.bench(self.network(), "--runs", 2, env=NO_QUERIES)
        self.assertEqual((report["timer"], report["timer_forced"], len(report["timers_rejected"])),
                         ("wall-clock", False, 2))
        self.refused(4, "timestamp-query", "bench", "model.onnx", "--timer", "timestamp-query",
                     "--csv", "report.csv", env=NO_QUERIES)

    def test_the_schedule(self):
        self.network()
        report = self.bench("model.onnx", *QUICK, "--max-seconds", 0)
        self.assertEqual(report["steady"]["count"], 1)
        self.assertIn("stopped after 1 of 5 runs", self.messages)

        # Only lower bounds, which hold however slow the machine is.
        start = time.monotonic()
        self.bench("model.onnx", *QUICK, "--delay", 0.02, "--min-seconds", 1, "--trace", "trace.json")
        self.assertGreaterEqual(time.monotonic() - start, 1)
        runs = [event for event in self.read_json("trace.json")["traceEvents"]
                if event["name"] in ("warm-up", "run", "run with timers")]
        self.assertGreaterEqual(min(b["ts"] - a["ts"] - a["dur"] for a, b in zip(runs, runs[1:])), 20e3)


class Comparing(BenchTest):
    def compare(self, *arguments):
        self.a = self.bench(*arguments, *QUICK)
        self.comparison = self.a["comparison"]
        self.b, layers = self.comparison["b"], self.comparison["layers"]
        for side, report in ("a", self.a), ("b", self.b):
            self.assertAlmostEqual(sum(layer[side]["avg_ms"] or 0 for layer in layers),
                                   sum(step["avg_ms"] for step in steps_of(report)))
        return {layer["name"]: layer for layer in layers}

    def check_difference(self, layer, first, second):
        difference = np.sum([step["raw_ms"] for step in second], axis=0) - first["raw_ms"]
        noise = STUDENT_T_FOR_FIVE_RUNS * difference.std(ddof=1) / np.sqrt(5)
        self.assertAlmostEqual(layer["difference_ms"], difference.mean(), places=6)
        self.assertAlmostEqual(layer["noise_ms"], noise, places=6)
        self.assertEqual(layer["exceeds_noise"], abs(difference.mean()) > noise)

    def test_fusion(self):
        layers = self.compare(self.network(), "--compare", "fusion", "--trace", "trace.json")
        relu = pass_of(self.b, "relu")
        self.assertEqual([layers["deep"][side]["passes"] for side in "ab"], [1, 2])
        self.assertAlmostEqual(layers["deep"]["activation_ms"], relu["avg_ms"])
        self.assertIsNone(layers["dense"]["activation_ms"])
        self.check_difference(layers["deep"], pass_of(self.a, "deep"), [pass_of(self.b, "deep"), relu])
        self.check_difference(self.comparison["total"], self.a["steady"], [self.b["steady"]])
        self.assertRegex(self.text, r"Conv\+Relu .*(in noise|[AB] faster)  deep\n")

        runs = [event for event in self.read_json("trace.json")["traceEvents"] if event["name"] == "run"]
        self.assertEqual([event["pid"] for event in sorted(runs, key=lambda event: event["ts"])],
                         [1, 2, 2, 1, 1, 2, 2, 1, 1, 2])

    def test_fusion_of_chosen_nodes(self):
        layers = self.compare(self.network(), "--compare", "fusion", "--no-fuse=Sigmoid")
        self.assertEqual([layers[name]["b"]["passes"] for name in ("deep", "mix")], [1, 2])

    def test_blend(self):
        deep = self.compare(self.network(), "--compare", "blend")["deep"]
        self.assertEqual([(deep[side]["passes"], deep[side]["blend"]) for side in "ab"],
                         [(1, False), (2, True)])
        self.assertGreater(pass_of(self.b, "deep")["draws"], 1)
        self.assertRegex(self.text, r"\d blend .*deep\n")

    def test_two_models_are_matched_by_their_work(self):
        nodes = [node("Conv", ["x", "w"], "renamed", pads=[1] * 4),
                 node("MaxPool", ["renamed"], "extra", kernel_shape=[2, 2])]
        self.model(nodes, [port("x", [1, 32, 16, 16])], [port("extra", None)],
                   {"w": random_array(8, 32, 3, 3)}, "other.onnx")
        layers = self.compare(self.network(), "other.onnx", "--csv", "report.csv")
        self.assertEqual(self.comparison["labels"], ["model.onnx", "other.onnx"])
        self.check_difference(layers["deep"], pass_of(self.a, "deep"), [pass_of(self.b, "renamed")])
        self.assertEqual([layers["mix"]["b"]["avg_ms"], layers["extra"]["a"]["avg_ms"],
                          layers["extra"]["difference_ms"]], [None] * 3)
        self.assertEqual((self.folder / "report.csv").read_text().count("layerName;"), 2)


if __name__ == "__main__":
    unittest.main()
