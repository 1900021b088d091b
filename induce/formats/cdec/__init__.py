"""The text formats of cdec and prjava: weights, k-best lists, derivations and concordances."""
