"""From a checkpoint and text to answers: windows, batches, span search and the `Reader`."""
