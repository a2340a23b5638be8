"""The fairseq task. `--user-dir` imports this folder and `models`, by these very names."""

from guided_fairseq.tasks.compatibility import mend_amp, mend_checkpoint_loading

mend_checkpoint_loading()
mend_amp()
