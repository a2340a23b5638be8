#!/usr/bin/env bash
# WikiHow, from wikihowAll.csv to ROUGE. Its summaries have 63 words on average.
# Run it with no arguments for its options.
CORPUS=wikihow SENTENCES=4 UPDATES=12000
BEAM=4 LENPEN=2.0 MIN_LEN=30 MAX_LEN=140
source "$(dirname "$0")/gsum_recipe.sh"
