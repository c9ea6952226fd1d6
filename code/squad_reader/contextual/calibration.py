"""A fixed text on which each dimension of an encoder's states is measured, in order to standardise it.

A few dimensions of BERT and RoBERTa are fifty times the size of the rest. Left alone, they would use up the range of
the int8 cache and dominate every cosine. Measuring them here keeps the features independent of any data set.
"""

import re

import numpy as np

# Part of every encoder's fingerprint: a reader trained with one text does not work with another.
TEXT = (
    'The harbour of Port Ellery (once called "Little Lisbon") was rebuilt in 1874, after a storm destroyed nearly 40% '
    "of its ships. Why did the queen's engineers choose granite? Cells convert sugar into energy, while light travels "
    "about 300,000 km each second. In March 2009 the Supreme Court ruled that private schools must pay taxes; however, "
    "many voters disagreed. Who won the football championship? She recorded three albums with her brother David, and "
    "they sold well in Japan and Brazil. An algorithm is efficient if it needs little memory. How many Buddhist "
    "temples were there during the war? Farmers grow rice, tea or cotton on the warm southern hills, where it often "
    "rains. What is a prime number?"
)
SPANS = np.array([match.span() for match in re.finditer(r"\w+|[^\w\s]", TEXT)], np.int32)
SMALLEST_DEVIATION = 0.01


def statistics(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation [layers, width] of the text's raw features [tokens, layers, width]."""
    features = features.astype(np.float32)
    return features.mean(axis=0), np.maximum(features.std(axis=0), SMALLEST_DEVIATION)
