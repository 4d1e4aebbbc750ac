"""ONNX in: one converter per op family."""
