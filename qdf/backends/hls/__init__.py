"""The HLS backend: an emitter, and the kernel library in `kernels/`."""
