"""A Transformer that is trained on a run's pairs. It is a system of its own, and also joins others in reranking.

`model.py` is what the rest of the package sees. `subwords.py` and `examples.py` prepare its text, and `synthetic.py`
makes more. `training.py` decides when to stop, and `learner.py` takes each step. `search.py` translates.
"""
