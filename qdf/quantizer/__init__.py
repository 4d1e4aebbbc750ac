"""Turns a float ONNX model into a QONNX one. It works on ONNX's own graph, so that any tool can read the result."""
