"""Special functions of float64 arrays. They stand in for SciPy's, which a machine for the GPU tests may lack."""

import math

import numpy as np
import torch

gammaln = np.vectorize(math.lgamma, otypes=[float])
logsumexp = np.logaddexp.reduce


def digamma(x):
    return torch.special.digamma(torch.tensor(x, dtype=torch.float64)).numpy()


def entr(p):
    return torch.special.entr(torch.tensor(p, dtype=torch.float64)).numpy()


def softmax(x, axis=0):
    return np.exp(x - logsumexp(x, axis=axis, keepdims=True))
