#!/usr/bin/env bash
# PubMed, from Cohan et al.'s files to ROUGE. Its abstracts have 210 words on average.
# Run it with no arguments for its options.
CORPUS=pubmed SENTENCES=6 UPDATES=6000
BEAM=4 LENPEN=2.0 MIN_LEN=150 MAX_LEN=400
source "$(dirname "$0")/gsum_recipe.sh"
