"""Trains the demo 2x luma upscaler, writes it as ONNX and scores it against bicubic."""
import argparse
import random
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from PIL import Image
from torch import nn
from torch.nn import functional

import pictures

# Input channels, output channels and kernel size of each convolution.
LAYERS = ((1, 16, 5), (16, 16, 3), (16, 16, 3), (16, 16, 3), (16, 4, 3))
BATCH = 8
PATCH = 40


class Conv(nn.Module):
    """A zero-padded convolution whose weights are a matrix, the only shape that Muon takes."""

    def __init__(self, inputs: int, outputs: int, size: int, gain: float) -> None:
        super().__init__()
        self.shape = (outputs, inputs, size, size)
        self.pad = size // 2
        weight = torch.randn(outputs, inputs * size * size) * gain / (inputs * size * size) ** 0.5
        # Zero-mean filters start out blind to brightness, which the residual already carries.
        self.weight = nn.Parameter(weight - weight.mean(1, keepdim=True))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def kernel(self) -> torch.Tensor:
        return self.weight.view(self.shape)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        kernel = self.kernel().to(memory_format=torch.channels_last)
        return functional.conv2d(x, kernel, self.bias, padding=self.pad)


class Upscaler:
    def __init__(self) -> None:
        self.convs = [Conv(*layer, gain=1.0) for layer in LAYERS[:-1]] + [Conv(*LAYERS[-1], gain=0.1)]

    def __call__(self, luma: torch.Tensor) -> torch.Tensor:
        x = luma
        for conv in self.convs[:-1]:
            x = conv(x).relu_()
        return functional.pixel_shuffle(self.convs[-1](x) + luma, 2)


def batch(pairs: list[tuple[np.ndarray, np.ndarray]], rng: random.Random) -> list[torch.Tensor]:
    """Random patches, turned, mirrored and sometimes inverted."""
    sides: list[list[np.ndarray]] = [[], []]
    for pair in rng.choices(pairs, k=BATCH):
        y, x = (rng.randint(0, side - PATCH) for side in pair[0].shape)
        turns, mirror, invert = rng.randrange(4), rng.random() < 0.5, rng.random() < 0.3
        for scale, picture, patches in zip((1, 2), pair, sides):
            patch = np.rot90(picture[scale * y:scale * (y + PATCH), scale * x:scale * (x + PATCH)], turns)
            patch = patch.T if mirror else patch
            patches.append(1 - patch if invert else patch)
    return [torch.from_numpy(np.ascontiguousarray(patches))[:, None] for patches in sides]


def train(steps: int, seed: int) -> Upscaler:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    pairs, net = pictures.training_pairs(rng), Upscaler()
    optimizers = [
        torch.optim.Muon([conv.weight for conv in net.convs], lr=0.01, weight_decay=0.01),
        torch.optim.Adam([conv.bias for conv in net.convs], lr=0.001)]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0, steps) for each in optimizers]
    total = 0.0
    for step in range(1, steps + 1):
        low, high = batch(pairs, rng)
        # The loss includes each patch's rim, which teaches the network to undo its zero padding.
        # A root per patch keeps high-contrast drawings from drowning out the photos.
        loss = (((net(low) - high) ** 2).mean((1, 2, 3)) + 1e-5).sqrt().mean()
        loss.backward()
        for optimizer, schedule in zip(optimizers, schedules):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        total += loss.item()
        if step % 1000 == 0:
            print(f"step {step}: loss {total / 1000:.5f}", flush=True)
            total = 0.0
    return net


def to_onnx(net: Upscaler) -> onnx.ModelProto:
    """Built node by node, because torch.onnx invents names and records source paths."""
    nodes, weights, x = [], [], "luma"

    def add(op: str, name: str, inputs: list[str], **attributes: object) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    for i, conv in enumerate(net.convs, 1):
        names = [f"conv{i}.weight", f"conv{i}.bias"]
        for tensor, name in zip((conv.kernel(), conv.bias), names):
            weights.append(numpy_helper.from_array(tensor.detach().numpy(), name))
        x = add("Conv", f"conv{i}", [x, *names], kernel_shape=conv.shape[2:], pads=[conv.pad] * 4)
        if i < len(net.convs):
            x = add("Relu", f"relu{i}", [x])
    add("DepthToSpace", "upscaled", [add("Add", "residual", [x, "luma"])], blocksize=2)
    real = onnx.TensorProto.FLOAT
    source = helper.make_tensor_value_info("luma", real, [1, 1, "height", "width"])
    result = helper.make_tensor_value_info("upscaled", real, [1, 1, "height_x2", "width_x2"])
    graph = helper.make_graph(nodes, "upscale2x", [source], [result], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7,
                              producer_name="texelnet demo")
    onnx.checker.check_model(model, full_check=True)
    return model


def psnr(result: np.ndarray, truth: np.ndarray) -> float:
    eight_bit = (result.clip(0, 1) * 255).round() / 255
    return float(-10 * np.log10(np.mean((eight_bit - truth) ** 2)))


def score(path: Path) -> None:
    """Runs the saved file, so that the figures cover the export too."""
    session = onnxruntime.InferenceSession(str(path))
    print("| Picture | Halved with | Bicubic | Model | Gain | Gain in the outer 4 pixels |")
    print("|---|---|--:|--:|--:|--:|")
    for filter_name, how in pictures.FILTERS.items():
        for name in pictures.HELD_OUT:
            low, high = pictures.halve(pictures.photo(name), how)
            truth = pictures.to_floats(high)
            bicubic = pictures.to_floats(low.resize(high.size, Image.Resampling.BICUBIC))
            model = session.run(None, {"luma": pictures.to_floats(low)[None, None]})[0][0, 0]
            rim = np.ones(truth.shape, bool)
            rim[4:-4, 4:-4] = False
            before, after = psnr(bicubic, truth), psnr(model, truth)
            rim_gain = psnr(model[rim], truth[rim]) - psnr(bicubic[rim], truth[rim])
            print(f"| {name} | {filter_name} | {before:.2f} | {after:.2f} | {after - before:+.2f} "
                  f"| {rim_gain:+.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=Path(__file__).with_name("upscale2x.onnx"))
    parser.add_argument("--steps", type=int, default=36000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--score-only", action="store_true", help="score the model without training it")
    args = parser.parse_args()
    if not args.score_only:
        torch.set_num_threads(1)  # the thread count changes the order of sums, and so the weights
        onnx.save(to_onnx(train(args.steps, args.seed)), args.model)
    score(args.model)


if __name__ == "__main__":
    main()
