"""Transformers in 8-bit integers on ONNX Runtime, which is the default on a CPU.

Only `export` and what it imports need torch. It runs once, and `cache` keeps what it writes.
"""
