"""The methods' formulas, written as directly as NumPy allows."""

import numpy as np
import pandas as pd
from sklearn.metrics import mutual_info_score


def binned(column, bins=8):
    """The documented rule, through pandas."""
    if column.nunique() > bins:
        twice_rank = column.rank(method="min") - 1 + column.rank(method="max")
        column = twice_rank * bins // (2 * column.count())
    return column.rank(method="dense")


def codes_of(values, bins=8):
    return pd.DataFrame(values).apply(binned, bins=bins).to_numpy()


def bits(one, other):
    return mutual_info_score(one, other) / np.log(2)


def mi_matrix(codes):
    return np.array([[bits(one, other) for other in codes.astype(int).T] for one in codes.astype(int).T])


def signed_mi_matrix(codes, weights):
    """The default method's, of weighted rows with no gaps."""
    codes, tags, bins = codes.astype(int) - 1, codes.shape[1], 8
    one_hot = np.eye(bins, dtype=np.float32)[codes].reshape(len(codes), -1)
    joint = ((one_hot.T * np.float32(weights / weights.sum())) @ one_hot).reshape(tags, bins, tags, bins).astype(float)
    entropy = -(joint * np.log2(np.where(joint > 0, joint, 1))).sum((1, 3))
    own, freedom = np.diag(entropy), np.array([len(set(column)) - 1 for column in codes.T])
    bias = np.outer(freedom, freedom) * np.square(weights / weights.sum()).sum() / (2 * np.log(2))
    scale = np.sqrt(np.outer(own.clip(1e-4), own.clip(1e-4)))
    size = np.maximum(own + own[:, None] - entropy - bias, 0) / scale
    return size * np.sign(np.cov(codes.T, aweights=weights))


def z_scores(values):
    return (values - values.mean(0)) / values.std(0)


def leading(matrix, count):
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def share_entropy(x):
    shares = x[x > 0] / x.sum()
    return -(shares * np.log2(shares)).sum()


def share_entropy_mi(window):
    unit = ((window - window.min(0)) / np.ptp(window, axis=0)).T
    return np.array([[max(0, share_entropy(x) + share_entropy(y) - share_entropy(x + y)) for y in unit] for x in unit])


def mife_axes(values, window, count):
    eigenvalues, axes = leading(share_entropy_mi(values[:window]), count)
    for m in range(window, len(values), window):
        whitened, rows = axes / np.sqrt(eigenvalues), values[m:m + window]
        mu, p = leading(whitened.T @ share_entropy_mi(rows) @ whitened, count)
        axes, eigenvalues = whitened @ p, (m + len(rows) * mu) / (m + len(rows))
    return axes


def information_value(codes, labels):
    total = 0
    for y in np.unique(labels):
        for b in np.unique(codes):
            within = max(1, np.sum((codes == b) & (labels == y))) / np.sum(labels == y)
            without = max(1, np.sum((codes == b) & (labels != y))) / np.sum(labels != y)
            total += np.mean(labels == y) * (within - without) * np.log(within / without)
    return total


def eva(relevance, matrix, subset):
    return relevance[subset].sum() - matrix[np.ix_(subset, subset)].mean()


def mrmr(relevance, matrix, subset):
    *earlier, last = subset
    return relevance[last] - (matrix[last, earlier].mean() if earlier else 0)


def grow(merit, relevance, matrix, count):
    subset = []
    while len(subset) < count:
        free = [tag for tag in range(len(relevance)) if tag not in subset]
        subset.append(max(free, key=lambda tag: round(merit(relevance, matrix, subset + [tag]), 11)))
    return subset
