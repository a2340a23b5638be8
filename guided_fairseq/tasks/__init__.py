"""The fairseq task. `--user-dir` imports this folder and `models`, by these very names."""

from guided_fairseq.checkpoints.unpickling import allow_fairseq_objects

allow_fairseq_objects()
