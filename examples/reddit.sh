#!/usr/bin/env bash
# Reddit TIFU-long, from its file of posts to ROUGE. Its short summaries get XSum's search.
# Run it with no arguments for its options.
CORPUS=reddit SENTENCES=2 UPDATES=3000
BEAM=6 LENPEN=1.0 MIN_LEN=10 MAX_LEN=60
source "$(dirname "$0")/gsum_recipe.sh"
