"""Rival-penalised EM (Cheung 2005): each row attracts its likeliest component and repels others."""

import numpy as np

from kdash.kernels import kernel

_RATE = 0.003
_LEAST_WEIGHT = 0.01


@kernel
def compete(
    X: np.ndarray,
    visits: np.ndarray,
    log_weights: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
    log_dets: np.ndarray,
) -> None:
    """Learn from the rows `visits` in turn, in place. `log_dets` are those of the precisions.

    The weights are the softmax of `log_weights`; a deleted component's is minus infinity.
    """
    k, p = means.shape
    pulls, squares, weights, shares = np.zeros((k, p)), np.zeros(k), np.zeros(k), np.zeros(k)
    for i in visits:
        winner = 0
        for r in range(k):
            shares[r] = -np.inf
            if log_weights[r] == -np.inf:
                continue
            squares[r] = 0.0
            for a in range(p):
                pull = 0.0
                for b in range(p):
                    pull += precisions[r, a, b] * (X[i, b] - means[r, b])
                pulls[r, a] = pull
                squares[r] += pull * (X[i, a] - means[r, a])
            shares[r] = log_weights[r] + (log_dets[r] - squares[r]) / 2
            winner = r if shares[r] > shares[winner] else winner
        top, all_shares, all_weights = shares[winner], 0.0, 0.0
        for r in range(k):
            shares[r], weights[r] = np.exp(shares[r] - top), np.exp(log_weights[r])
            all_shares += shares[r]
            all_weights += weights[r]
        for r in range(k):
            weight = weights[r] / all_weights
            if weight < min(_LEAST_WEIGHT, 0.5 / k):
                log_weights[r] = -np.inf
                continue
            step = _RATE * ((2.0 if r == winner else 0.0) - shares[r] / all_shares)
            log_weights[r] += step - _RATE * weight
            trace = 0.0
            for a in range(p):
                trace += precisions[r, a, a]
            # A longer step would overshoot the row, or leave the precision indefinite.
            if abs(step) * max(squares[r], trace) >= 0.5:
                continue
            log_dets[r] += p * np.log1p(step) + np.log1p(-step * squares[r] / (1 + step))
            for a in range(p):
                means[r, a] += step * pulls[r, a]
                for b in range(p):
                    precisions[r, a, b] += step * (precisions[r, a, b] - pulls[r, a] * pulls[r, b])
