"""A neural probabilistic context-free grammar, which induces trees from text.

model.py        the training recipe; start here
evidence.py     the span scores that steer it, over the words of punctuation.py
learner.py      one grammar's optimiser, over the embeddings of network.py and the terminals of lexicon.py
parser.py       the fitted grammar, which may add an encoder's span scores from attention.py
brackets.py     unlabelled trees: the best one, and samples

The dynamic programs take a `Batch` of batch.py.

chart.py        the plain inside pass over a semiring: likelihoods, marginals, best trees and samples
fused.py        inside-outside on a CPU, in Numba
batched.py      inside-outside on a GPU, in torch operations
inside.py       the choice among those three, and their link to autograd
bracketed.py    the inside pass over given trees
"""
