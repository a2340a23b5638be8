#!/usr/bin/env bash
# The CUDA tests and the speed benchmarks, on random weights of real size. It downloads nothing.
# The aims are 1.5 times stock fairseq's --fp16 in training, and twice transformers in decoding.
# It needs fairseq, pytest, pytest-xdist, hypothesis and transformers.
set -euo pipefail
cd "$(dirname "$0")/.."
[ ! -d .venv/bin ] || [ -n "${VIRTUAL_ENV:-}" ] || PATH="$PWD/.venv/bin:$PATH"
python -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch sees no GPU.")'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HF_HUB_OFFLINE=1

python -m pytest tests/runtime/test_gpu.py -m "slow or not slow"
echo "The aim in decoding is twice the speed of transformers."
for family in bart mbart pegasus t5; do
    echo "== $family"
    python benchmarks/decoding.py "$work/$family" --random "$family"
    rm -r "${work:?}/$family"
done
echo "The aim in training is 1.5 times the speed of stock fairseq's --fp16."
python benchmarks/training.py "$work"
