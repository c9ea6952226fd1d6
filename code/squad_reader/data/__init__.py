"""Data set files, tokens with offsets, word vectors, downloads and batches."""
