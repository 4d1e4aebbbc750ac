"""Trains an 8-bit ResNet-20 on Fashion-MNIST with Brevitas, and exports it as QONNX."""

import argparse
import gzip
from pathlib import Path

import numpy as np
import torch
from brevitas.export import export_qonnx
from brevitas.nn import QuantConv2d, QuantLinear, QuantReLU
from torch import Tensor, nn
from torch.nn import functional

BITS = 8
BATCH = 64


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        QuantConv2d(inputs, outputs, 3, stride, padding=1, bias=False, weight_bit_width=BITS),
        nn.BatchNorm2d(outputs),
    )


class Block(nn.Module):
    """A residual block with an option-A shortcut: where the shape changes, it skips pixels and adds zero channels."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.padding = (outputs - inputs) // 2
        self.body = nn.Sequential(
            convolution(inputs, outputs, stride=2 if self.padding else 1),
            QuantReLU(bit_width=BITS),
            convolution(outputs, outputs),
        )
        self.relu = QuantReLU(bit_width=BITS)

    def forward(self, x: Tensor) -> Tensor:
        shortcut = functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.padding, self.padding)) if self.padding else x
        return self.relu(self.body(x) + shortcut)


def resnet20() -> nn.Module:
    """There is no input quantizer: `qdf build --input uint8:1/255` declares the pixels' format."""
    widths = [16] * 3 + [32] * 3 + [64] * 3
    return nn.Sequential(
        convolution(3, 16),
        QuantReLU(bit_width=BITS),
        *map(Block, [16, *widths], widths),
        nn.MaxPool2d(8),
        nn.Flatten(),
        QuantLinear(64, 10, bias=False, weight_bit_width=BITS),
    )


def load(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    """Images in [0, 1], padded from 28×28 to 3×32×32, and their labels."""

    def read(name: str, header: int) -> Tensor:
        data = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(data, np.uint8, offset=header))

    images = read("images-idx3", header=16).reshape(-1, 1, 28, 28) / 255
    return functional.pad(images, (2, 2, 2, 2)).expand(-1, 3, -1, -1), read("labels-idx1", header=8).long()


def train(model: nn.Module, images: Tensor, labels: Tensor, steps: int) -> None:
    optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    model.train()
    for step in range(steps):
        batch = torch.randint(len(images), (BATCH,))
        loss = functional.cross_entropy(model(images[batch]), labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 20 == 0:
            print(f"step {step}: loss {loss.item():.3f}")


@torch.no_grad()
def accuracy(model: nn.Module, images: Tensor, labels: Tensor) -> float:
    model.eval()
    predictions = torch.cat([model(batch).argmax(dim=1) for batch in images.split(BATCH)])
    return (predictions == labels).float().mean().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", default="resnet20.onnx")
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist", help="holds the .gz files")
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    model = resnet20()
    train(model, *load(arguments.data, "train"), arguments.steps)
    images, labels = load(arguments.data, "t10k")
    print(f"top-1 on 500 test images: {accuracy(model, images[:500], labels[:500]):.1%}")
    export_qonnx(model, images[:1], arguments.output, input_names=["image"], output_names=["scores"], dynamo=False)


if __name__ == "__main__":
    main()
