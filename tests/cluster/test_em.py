import numpy as np

from induce.cluster.backend import Backend
from induce.cluster.em import EM
from induce.cluster.fit import fit
from induce.formats.text import write_lines
from induce.graph.concordance import context_names, phrase_names, read_graph
from tests.cluster.graphs import FUSED, random_graph


def test_deal_is_a_noun_or_a_verb_by_its_context(tmp_path):
    nouns, verbs = ["the _ is", "a _ was", "the _ was"], ["to _ with", "must _ with", "to _ on"]
    contexts = {"deal": nouns + verbs, "price": nouns, "plan": nouns[:2], "agree": verbs, "cope": verbs[:2]}
    lines = [
        f"{phrase}\t" + " ||| ".join(f"{context.replace('_', '<PHRASE>')} ||| C=2" for context in around)
        for phrase, around in contexts.items()
    ]
    write_lines(tmp_path / "deal", lines)
    graph = read_graph(tmp_path / "deal")
    labels = fit(EM, graph, FUSED, clusters=2, restarts=3).labels
    is_noun = np.array([name.replace("<PHRASE>", "_") in nouns for name in context_names(graph, graph.context)])
    assert len(set(labels[is_noun])) == len(set(labels[~is_noun])) == 1
    assert set(labels[np.array(phrase_names(graph, graph.phrase)) == "deal"]) == {0, 1}


def test_workers_change_no_bit():
    graph = random_graph(120_000, 20_000, 300, scale=0.1)
    assert Backend.choose("cpu", workers=3).kernel(EM(graph, 7, [(1, 0)], FUSED).edges, 1, 7)._threads == 3
    one, *others = (fit(EM, graph, Backend.choose("cpu", workers=n), 7, 8, 2) for n in (1, 2, 3))
    for other in others:
        for name in ("objective", "posterior_entropy", "labels"):
            assert np.array_equal(getattr(one.last, name), getattr(other.last, name))
