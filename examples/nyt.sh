#!/usr/bin/env bash
# The New York Times, from LDC's archives to ROUGE. Its summaries have 111 words on average.
# Run it with no arguments for its options.
CORPUS=nyt SENTENCES=4 UPDATES=3000
BEAM=4 LENPEN=2.0 MIN_LEN=90 MAX_LEN=250
source "$(dirname "$0")/gsum_recipe.sh"
