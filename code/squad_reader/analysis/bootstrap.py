"""Whether a difference between two readers is more than the luck of the questions."""

import numpy as np

RESAMPLES = 2000
CONFIDENCE = 95


def paired_interval(differences: np.ndarray) -> tuple[float, float]:
    """The percentile bootstrap's interval for the mean of two readers' differences, one for each question.

    Drawing questions with replacement only decides how often each distinct difference occurs. Those counts are
    multinomial, so they are drawn directly.
    """
    values, counts = np.unique(differences, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(differences), counts / len(differences), RESAMPLES)
    means = draws @ values / len(differences)
    tail = (100 - CONFIDENCE) / 2
    low, high = np.percentile(means, [tail, 100 - tail]).tolist()
    return low, high
