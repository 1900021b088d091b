"""The public classes for writing a plug-in clustering model. Imports torch. See docs/development.md."""

from induce.cluster.backend import Backend
from induce.cluster.checkpoint import State
from induce.cluster.em import EM
from induce.cluster.factored import Factored, scaled
from induce.cluster.fit import Model, Snapshot
from induce.graph.graph import Graph

__all__ = ["EM", "Backend", "Factored", "Graph", "Model", "Snapshot", "State", "scaled"]
