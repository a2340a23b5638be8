"""Language: sentences, words, numbers, cleaning and tokenizers. Nothing here opens a file."""
