#!/usr/bin/env bash
# The CUDA tests and the speed benchmarks, on random weights of real size. It downloads nothing.
# It needs fairseq, pytest, hypothesis and transformers.
set -euo pipefail
cd "$(dirname "$0")/.."
[ ! -d .venv/bin ] || [ -n "${VIRTUAL_ENV:-}" ] || PATH="$PWD/.venv/bin:$PATH"
python -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch sees no GPU.")'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HF_HUB_OFFLINE=1

python -m pytest tests/runtime/test_gpu.py
python benchmarks/decoding.py "$work" --random
python benchmarks/training.py "$work"
