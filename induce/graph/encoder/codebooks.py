"""Projecting an encoder's states by PCA, and clustering them into a codebook. codes.py has the equations."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints

# Chosen on the English Parallel Universal Dependencies treebank.
COMPONENTS = 48
POSITION_DIRECTIONS = 4  # dropped, since they encode a word's position and not its category
K_MEANS_ITERATIONS = 10
EM_ITERATIONS = 15


@dataclass(frozen=True, eq=False)
class Codebook:
    """A Gaussian mixture with a shared covariance, in which a code's log posterior is linear in the point."""

    weights: Floats  # [components, codes]
    biases: Floats  # [codes]
    log_determinant: float  # of the shared covariance


def principal_components(states: Floats, words: Ints, places: Ints) -> Floats:
    """Return the PCA projection, [width, components], of centred states, without the directions that encode position.

    `words` is each state's word, and `places` is its position in the encoder's window.
    """
    # Find the directions in which the mean state changes along a window, in bins of four positions.
    bins = places // 4
    moves = np.stack([states[bins == b].sum(axis=0) / np.sqrt((bins == b).sum()) for b in np.unique(bins)])
    directions = np.linalg.svd(moves, full_matrices=False)[2][: min(POSITION_DIRECTIONS, len(moves) - 1)]
    remove_position = np.eye(states.shape[1]) - directions.T @ directions  # [width, width]

    # Weigh a token by 1 / sqrt(its word's count), or "the" and the comma would each take a component.
    weights = (np.bincount(words)[words] ** -0.5).astype(np.float32)
    scatter = (states.T * weights) @ states  # [width, width]
    _, vectors = np.linalg.eigh(remove_position @ scatter @ remove_position)  # by rising variance
    components: Floats = remove_position @ vectors[:, -COMPONENTS:]
    return components.astype(np.float32)


def unit_length(points: Floats) -> Floats:
    scaled: Floats = points / np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-6)
    return scaled


def fit_codebook(points: Floats, size: int, restarts: int, random: np.random.Generator) -> Codebook:
    """Fit a codebook of `size` codes several times, and return the one whose covariance has the least determinant."""
    books = (_gaussian_mixture(points, _k_means(points, size, random)) for _ in range(restarts))
    return min(books, key=lambda book: book.log_determinant)


def _k_means(points: Floats, size: int, random: np.random.Generator) -> Floats:
    """Run Lloyd's algorithm from random points. Return the one-hot assignments, as [points, size]."""
    centroids = points[random.choice(len(points), size, replace=size > len(points))]
    for _ in range(K_MEANS_ITERATIONS):
        nearest = (points @ centroids.T - (centroids**2).sum(axis=1) / 2).argmax(axis=1)
        members: Floats = (nearest[:, None] == np.arange(size)).astype(np.float32)
        counts = members.sum(axis=0)[:, None]
        centroids = np.where(counts > 0, members.T @ points / counts.clip(min=1), centroids)
    return members


def _gaussian_mixture(points: Floats, posterior: Floats) -> Codebook:
    """Fit Gaussians with a shared covariance by EM, from an initial posterior of shape [points, codes]."""
    scatter = points.T.astype(np.float64) @ points  # [components, components]
    ridge = 1e-4 * np.eye(len(scatter))  # for texts with fewer words than components
    for _ in range(EM_ITERATIONS):
        # M-step
        counts = posterior.sum(axis=0, dtype=np.float64) + 1e-3  # [codes]
        centroids = points.T @ posterior / counts  # [components, codes]
        covariance = (scatter - (centroids * counts) @ centroids.T) / len(points) + ridge
        weights = np.linalg.solve(covariance, centroids)
        biases = np.log(counts) - (weights * centroids).sum(axis=0) / 2
        book = Codebook(weights.astype(np.float32), biases.astype(np.float32), np.linalg.slogdet(covariance)[1])

        # E-step. The floor keeps denormal numbers, which are slow, out of the products.
        scores = points @ book.weights + book.biases  # [points, codes]
        posterior = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(min=-30))
        posterior /= posterior.sum(axis=1, keepdims=True)
    return book
