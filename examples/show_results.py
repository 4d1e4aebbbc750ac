"""Prints the predictions, the simulated rate and the resources of a Fashion-MNIST accelerator."""

import argparse
import json
from pathlib import Path

import numpy as np

CLASSES = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", type=Path, help="the folder that qdf build wrote")
    parser.add_argument("outputs", type=Path, help="the .npz that qdf run wrote")
    parser.add_argument("stats", type=Path, help="the file that qdf run --stats wrote")
    arguments = parser.parse_args()

    report = json.loads((arguments.design / "report.json").read_text())
    stats = json.loads(arguments.stats.read_text())
    (scores,) = np.load(arguments.outputs).values()
    mhz, cycles = report["clock_mhz"], stats["cycles_per_frame"]

    print("predictions ", ", ".join(CLASSES[index] for index in scores.argmax(axis=1)))
    print(f"rate         {mhz * 1e6 / cycles:,.0f} frames/s at {mhz:g} MHz")
    print(f"cycles       {cycles:,.0f} per frame simulated, {report['cycles_per_frame']:,.0f} predicted")
    print(f"latency      {stats['latency_cycles'] / mhz:,.1f} us")
    print("resources   ", ", ".join(f"{n:,} {kind.upper()}" for kind, n in report["resources"].items()), "(estimated)")


if __name__ == "__main__":
    main()
