#!/usr/bin/env bash
# XSum, from .summary files to ROUGE, with the settings of fairseq's BART for it.
# Run it with no arguments for its options.
CORPUS=xsum SENTENCES=2 UPDATES=15000
BEAM=6 LENPEN=1.0 MIN_LEN=10 MAX_LEN=60
source "$(dirname "$0")/gsum_recipe.sh"
