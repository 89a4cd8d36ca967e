"""TensorFlow's layers in NumPy, written from their definitions. Channels are last."""
import numpy as np

from tflite_schema import SAME


def _same_padding(length, span, stride):
    total = max((-(-length // stride) - 1) * stride + span - length, 0)
    return total // 2, total - total // 2


def taps(x, sizes, strides, padding, dilations=None, fill=0.0):
    """For each place in the window, that place and what it sees at every position."""
    dilations = dilations or [1] * len(sizes)
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations)]
    if padding == SAME:
        amounts = map(_same_padding, x.shape[1:], spans, strides)
        x = np.pad(x, [(0, 0), *amounts, (0, 0)], constant_values=fill)
    for place in np.ndindex(*sizes):
        cuts = [slice(at * dilation, at * dilation + length - span + 1, stride)
                for at, dilation, length, span, stride in zip(place, dilations, x.shape[1:], spans, strides)]
        yield place, x[(slice(None), *cuts)]


def conv(x, weights, strides, padding, dilations=None):
    """Weights are [outputs, window..., channels of one group]."""
    groups = x.shape[-1] // weights.shape[-1]
    return np.concatenate([
        sum(seen @ w[(slice(None), *place)].T
            for place, seen in taps(part, w.shape[1:-1], strides, padding, dilations))
        for part, w in zip(np.split(x, groups, -1), np.split(weights, groups))], -1)


def depthwise(x, weights, strides, padding, dilations=None):
    return conv(x, weights.swapaxes(0, 3), strides, padding, dilations)


def transposed_conv(x, weights, lengths, strides, padding):
    """Each input element adds its weights to the places that the forward convolution would read."""
    sizes = weights.shape[1:-1]
    starts = [_same_padding(*axis)[0] if padding == SAME else 0 for axis in zip(lengths, sizes, strides)]
    y = np.zeros((len(x), *lengths, len(weights)))
    for source in np.ndindex(*x.shape[1:-1]):
        for place in np.ndindex(*sizes):
            target = np.multiply(source, strides) + place - starts
            if (target >= 0).all() and (target < lengths).all():
                y[(slice(None), *target)] += x[(slice(None), *source)] @ weights[(slice(None), *place)].T
    return y


def pool(reduce, x, sizes, strides, padding):
    """`reduce` must ignore NaN, which stands for the padding."""
    return reduce([seen for _, seen in taps(x, sizes, strides, padding, fill=np.nan)], axis=0)


def resize(x, lengths, nearest, align_corners=False, half_pixel_centers=False):
    for axis, length in enumerate(lengths, 1):
        old = x.shape[axis]
        scale = np.float32(old - align_corners) / np.float32(length - align_corners)
        places = (np.arange(length, dtype=np.float32) + np.float32(0.5 * half_pixel_centers)) * scale
        if nearest:
            x = x.take(np.floor(places + 0.5 * align_corners).astype(int), axis, mode="clip")
        else:
            places = places - 0.5 * half_pixel_centers
            x = np.apply_along_axis(lambda line: np.interp(places, np.arange(old), line), axis, x)
    return x


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))
