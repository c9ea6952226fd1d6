"""Contextual features from a frozen BERT-family encoder, run in TensorFlow."""
