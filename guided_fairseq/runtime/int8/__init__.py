"""Transformers in 8-bit integers on ONNX Runtime, which is the default on a CPU.

None of it needs torch. `export` runs once, and `cache` keeps what it writes.

ONNX Runtime took a real decoder step 1.8 times as fast as int8 in eager torch, where OpenVINO and
compiled torch gave 1.2 and 1.3. Its own rounding is far coarser than that of `rounding`, and its
4-bit products and int8 attention are slower than the plain operators at 16 rows. The vocabulary's
weights are too small a share of a step to pay for a shortlist, and pruning beams saves 1 in 30.
"""
