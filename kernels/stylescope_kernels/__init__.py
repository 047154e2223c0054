"""Batched numerical kernels: arrays in, arrays out, on a CPU or a CUDA device."""
