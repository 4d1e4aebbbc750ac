"""qdf compiles quantized ONNX networks into streaming FPGA accelerators."""
