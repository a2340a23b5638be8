#!/usr/bin/env bash
# CNN/Daily Mail, from .story files to ROUGE, with the authors' rates and search.
# Run it with no arguments for its options.
CORPUS=cnn_dm SENTENCES=3 UPDATES=20000
BEAM=4 LENPEN=2.0 MIN_LEN=55 MAX_LEN=140 BERT_MIN_LEN=50 BERT_MAX_LEN=200
source "$(dirname "$0")/gsum_recipe.sh"
