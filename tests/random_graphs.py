"""Random networks with what detectors, segmenters and transformers add to chains and residuals."""

import numpy as np
from random_networks import Map, RandomNetwork


class RandomGraph(RandomNetwork):
    def blocks(self):
        more = [
            self.gated,
            self.resized,
            self.transposed,
            self.shuffled,
            self.mirrored,
            self.normalized,
            self.attention,
        ]
        return [self.layer, self.residual, self.joined, *more]

    def activated(self, x):
        def silu(name):
            return self.Mul(name, self.Sigmoid(name))

        def gelu(name):
            return self.Mul(self.Mul(name, self.Add(self.Erf(self.Div(name, 2**0.5)), 1.0)), 0.5)

        functions = self.Relu, self.Identity, silu, gelu, self.HardSwish, self.Tanh, self.Abs, self.Elu, self.Softplus
        return Map(self.pick(*functions)(x.name), x.channels, x.image)

    def residual(self, x):
        arm = self.activated(self.convolved(x, x.channels, 1))
        arm = self.quantized(arm) if self.chance(0.7) else arm
        return self.quantized(Map(self.Add(x.name, arm.name), x.channels, x.image))

    def layer(self, x, channels=None, stride=None):
        return self.quantized(self.activated(self.convolved(x, channels, stride)))

    def joined(self, x):
        """A concatenation with no quantizer of its own."""
        arms = [x, *(self.layer(x, self.channels(), 1) for _ in range(self.pick(1, 2)))]
        return self.layer(Map(self.Concat(*(a.name for a in arms), axis=1), sum(a.channels for a in arms), x.image))

    def gated(self, x):
        means = self.quantized(Map(self.GlobalAveragePool(x.name), x.channels, (1,) * len(x.image)))
        gate = self.convolved(self.layer(means, self.channels(), 1), x.channels, 1)
        gate = Map(self.pick(self.Sigmoid, self.HardSigmoid)(gate.name), x.channels, gate.image)
        gate = self.quantized(gate) if self.chance(0.7) else gate
        return self.quantized(Map(self.Mul(x.name, gate.name), x.channels, x.image))

    def resized(self, x):
        image = tuple(min(self.pick(2 * side, 3 * side, side + 2, max(side - 1, 1)), 15) for side in x.image)
        mode = self.pick("nearest", "linear")
        coordinates = self.pick("half_pixel", "asymmetric", "align_corners" if min(image) > 1 else "asymmetric")
        y = self.Resize(x.name, "", "", [1, x.channels, *image], mode=mode, coordinate_transformation_mode=coordinates)
        return self.quantized(Map(y, x.channels, image)) if mode == "linear" else Map(y, x.channels, image)

    def transposed(self, x):
        kernel, channels, rank = self.pick(2, 3, 4), self.channels(), len(x.image)
        pad = int(kernel > 2)
        weights = self.quant(self.rng.normal(size=(x.channels, channels, *[kernel] * rank)), 0.3, 4)
        y = self.ConvTranspose(x.name, weights, strides=[2] * rank, pads=[pad] * 2 * rank, kernel_shape=[kernel] * rank)
        image = tuple(2 * side - 2 + kernel - 2 * pad for side in x.image)
        return self.pooled(self.quantized(Map(self.Mul(y, 0.3), channels, image)))

    def shuffled(self, x):
        y = self.layer(x, 8, 1)
        if len(x.image) == 2 and self.chance(0.6):
            return Map(
                self.DepthToSpace(y.name, blocksize=2, mode=self.pick("DCR", "CRD")), 2, tuple(2 * s for s in x.image)
            )
        groups = self.Transpose(self.Reshape(y.name, [1, 2, 4, -1]), perm=[0, 2, 1, 3])
        return Map(self.Reshape(groups, [1, 8, *x.image]), 8, x.image)

    def mirrored(self, x):
        x = self.layer(x, stride=1)
        if len(x.image) == 2 and self.chance(0.5):
            return Map(self.Transpose(x.name, perm=[0, 1, 3, 2]), x.channels, x.image[::-1])
        pads = [min(side - 1, 2) for side in x.image]
        y = self.Pad(x.name, [0, 0, *pads] * 2, mode=self.pick("reflect", "edge"))
        return Map(y, x.channels, tuple(side + 2 * pad for side, pad in zip(x.image, pads, strict=True)))

    def normalized(self, x):
        """Group norm, as PyTorch exports it."""
        y = self.convolved(x, 6, 1)
        groups = self.pick(1, 2, 3)
        rows = self.InstanceNormalization(self.Reshape(y.name, [1, groups, -1]), np.ones(groups), np.zeros(groups))
        gains = self.rng.normal(1, 0.3, (6, *[1] * len(x.image)))
        return self.quantized(Map(self.Relu(self.Mul(self.Reshape(rows, [1, 6, *x.image]), gains)), 6, x.image))

    def attention(self, x):
        x = self.layer(x, 6, 1)
        while np.prod(x.image) > 24:
            x = self.layer(x, 6, 2)
        tokens = self.Transpose(self.Reshape(x.name, [1, 6, -1]), perm=[0, 2, 1])
        normal = self.quant(
            self.LayerNormalization(tokens, self.rng.normal(1, 0.3, 6), self.rng.normal(0, 0.3, 6)), 0.03, 8
        )

        def heads(*order):
            projected = self.MatMul(normal, self.Transpose(self.weights(6, 6)))
            projected = self.quant(projected, self.scale(0.3), 4, zero=self.pick(0.0, 1.0))
            return self.Transpose(self.Reshape(projected, [1, -1, 2, 3]), perm=order)

        scores = self.MatMul(heads(0, 2, 1, 3), heads(0, 2, 3, 1))
        scores = self.quant(scores, self.pick(0.02, 0.2), 8) if self.chance(0.7) else scores
        if self.chance(0.5):
            future = np.triu(np.ones((np.prod(x.image),) * 2), 1)
            scores = self.Add(scores, np.where(future, self.pick(-np.inf, -1e9, -100.0), 0))
        mixed = self.MatMul(self.quant(self.Softmax(scores, axis=-1), 0.004, 8, signed=False), heads(0, 2, 1, 3))
        mixed = self.Reshape(self.Transpose(mixed, perm=[0, 1, 3, 2]), [1, 6, *x.image])
        return self.quantized(Map(self.Add(mixed, x.name), 6, x.image))
