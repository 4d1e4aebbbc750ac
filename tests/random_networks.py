"""Seeded random chains and residual networks at odd sizes, all of which belong on the device whole."""

from dataclasses import dataclass

import numpy as np
from networks import Network

ROUNDINGS = ["ROUND"] * 8 + ["FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]


@dataclass(frozen=True)
class Map:
    name: str
    channels: int
    image: tuple


class RandomNetwork(Network):
    def __init__(self, seed):
        super().__init__(seed)
        self.powers_of_two = self.chance(0.2)  # these make exact ties
        image = tuple(self.pick(1, 2, 3, 5, 7, 8, 11, 13) for _ in range(self.pick(1, 2, 2, 2)))
        x = Map("x", self.pick(1, 2, 3, 5), image)
        self.input(1, x.channels, *image)
        x = self.quantized(x)
        for _ in range(self.rng.integers(1, 5)):
            x = self.pick(*self.blocks())(x)
        self.output = self.pick(self.classifier, self.classifier, lambda x: self.convolved(x).name)(x)

    def blocks(self):
        return [self.layer, self.layer, self.pooled, self.residual, self.residual, self.branches]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def channels(self):
        return self.pick(1, 2, 3, 4, 5, 7, 8, 11, 12, 16)

    def scale(self, typical, shape=()):
        scale = typical * self.rng.uniform(0.7, 1.4, shape)
        return 2 ** np.round(np.log2(scale)) if self.powers_of_two else scale

    def weights(self, *shape):
        values, bits = self.rng.normal(size=shape), self.pick(1, 2, 2, 3, 4, 4, 6, 8)
        scale = self.scale(np.prod(shape[1:]) ** -0.5, self.pick((), (shape[0], *[1] * (len(shape) - 1))))
        if bits == 1:
            return self.BipolarQuant(values, scale)
        return self.quant(values * scale, scale * 2.0 ** (2 - bits), bits, narrow=self.chance(0.7))

    def quantized(self, x):
        bits, signed = self.pick(1, 2, 2, 3, 4, 4, 5, 8), self.chance(0.4)
        shape = (1, x.channels, *[1] * len(x.image)) if self.chance(0.1) else ()
        zero = self.pick(1.0, 2.0) if bits > 2 and self.chance(0.15) else 0.0
        scale = self.scale(2.0 ** (2 - bits), shape)
        name = self.quant(x.name, scale, bits, signed, bits > 1 and self.chance(0.3), zero, self.pick(*ROUNDINGS))
        return Map(name, x.channels, x.image)

    def activated(self, x):
        clip = lambda name: self.Clip(name, -0.5, 1.5)  # noqa: E731
        return Map(
            self.pick(self.Relu, self.Relu, self.Relu, self.Identity, clip, self.LeakyRelu)(x.name), x.channels, x.image
        )

    def window(self, image, padded_less_than_kernel=False):
        """The attributes of a random window, and the image that it gives."""
        while True:
            kernel, strides, dilations = (
                np.array([self.pick(*sizes) for _ in image]) for sizes in ((1, 2, 3, 3, 5), (1, 1, 2, 3), (1, 1, 1, 2))
            )
            dilations = np.ones_like(kernel) if padded_less_than_kernel else dilations
            pads = self.rng.integers(
                0, kernel if padded_less_than_kernel else kernel + 1, (2, len(image))
            ) * self.chance(0.7)
            result = (image + pads.sum(axis=0) - (kernel - 1) * dilations - 1) // strides + 1
            if result.min() >= 1:
                attributes = {"kernel_shape": kernel, "strides": strides, "pads": pads.ravel()}
                attributes |= {} if padded_less_than_kernel else {"dilations": dilations}
                return {name: sizes.tolist() for name, sizes in attributes.items()}, tuple(result.tolist())

    def convolved(self, x, channels=None, stride=None):
        """With a stride, the padding keeps the image's size but for that stride."""
        attributes, image = self.window(x.image)
        if stride:
            size, rank = self.pick(1, 3, 3), len(x.image)
            attributes = {"kernel_shape": [size] * rank, "pads": [size // 2] * 2 * rank, "strides": [stride] * rank}
            image = tuple(-(-side // stride) for side in x.image)
        groups = x.channels if channels in (None, x.channels) and self.chance(0.2) else 1
        channels = channels or (x.channels * self.pick(1, 1, 1, 2) if groups > 1 else self.channels())
        groups = np.gcd(x.channels, channels).item() if groups == 1 and self.chance(0.2) else groups
        weights = self.weights(channels, x.channels // groups, *attributes["kernel_shape"])
        y = self.Conv(x.name, weights, group=groups, **attributes)
        return Map(y if self.powers_of_two else self.batch_norm(y, channels), channels, image)

    def layer(self, x, channels=None, stride=None):
        y = self.convolved(x, channels, stride)
        if stride is None and self.chance(0.15):
            y = self.pool(self.pick(y, self.activated(y)))
        return self.quantized(self.activated(y))

    def pool(self, x):
        attributes, image = self.window(x.image, padded_less_than_kernel=True)
        if self.chance(0.4) and min(x.image) > 1:
            attributes, image = (
                {"kernel_shape": [2] * len(image), "strides": [2] * len(image)},
                tuple(s // 2 for s in x.image),
            )
        if self.chance(0.6):
            return Map(self.MaxPool(x.name, **attributes), x.channels, image)
        return Map(self.AveragePool(x.name, count_include_pad=self.pick(0, 1), **attributes), x.channels, image)

    def pooled(self, x):
        return self.quantized(self.pool(x)) if self.chance(0.4) else self.pool(x)

    def residual(self, x):
        stride, extra = self.pick(1, 1, 2), self.pick(0, 0, 1, 4)
        channels, rank = x.channels + extra, len(x.image)
        arm = self.layer(x, self.channels(), stride)
        arm = self.residual_of_same_size(arm) if self.chance(0.2) else arm
        arm = self.pick(self.convolved, self.convolved, self.layer)(arm, channels, 1)
        if self.chance(0.3):
            skip = self.pick(self.convolved, self.layer)(x, channels, stride).name
        else:
            skip = self.Slice(x.name, [0] * rank, [99] * rank, list(range(2, 2 + rank)), [stride] * rank)
            skip = self.Pad(skip, [0, extra // 2] + [0] * rank + [0, extra - extra // 2] + [0] * rank)
        total = self.activated(Map(self.Add(*self.rng.permutation([arm.name, skip]).tolist()), channels, arm.image))
        return self.quantized(total) if self.chance(0.85) else total

    def residual_of_same_size(self, x):
        return self.quantized(Map(self.Add(self.convolved(x, x.channels, 1).name, x.name), x.channels, x.image))

    def branches(self, x):
        arms = [x, *(self.layer(x, self.channels(), 1) for _ in range(self.pick(1, 2)))]
        joined = Map(self.Concat(*(arm.name for arm in arms), axis=1), sum(arm.channels for arm in arms), x.image)
        return self.quantized(joined)

    def classifier(self, x):
        if self.chance(0.6):
            x = Map(self.pick(self.GlobalAveragePool, self.GlobalMaxPool)(x.name), x.channels, (1,) * len(x.image))
        x = Map(self.Flatten(x.name), x.channels * int(np.prod(x.image)), ())
        for _ in range(self.pick(0, 0, 1)):
            outputs = self.channels()
            x = self.quantized(Map(self.Gemm(x.name, self.weights(outputs, x.channels), transB=1), outputs, ()))
        return self.Gemm(x.name, self.weights(3, x.channels), self.rng.normal(size=3), transB=1)
