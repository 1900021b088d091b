"""The public API. A later release may add to this list, and may change nothing in it."""

import inspect
import subprocess
import sys

import pytest

from induce import api
from induce.api import models, parts

PINNED = {
    "Hypothesis": "(text, score, features, derivation, source_tokens, target_tokens, alignment)",
    "LabelledSpan": "(start, end, label, probability, phrase)",
    "PhraseClusterer": "(model='em', *, n_clusters=25, max_iter=None, n_init=1, random_state=1, device='auto', "
    "n_jobs=1, model_params=None, slots=None, encoder=None, held_out=False, verbose=False)",
    "PhraseClusterer.evaluate": "(self, treebank, *, max_phrase_length=3, encoding='utf-8')",
    "PhraseClusterer.fit": "(self, graph, y=None)",
    "PhraseClusterer.fit_predict": "(self, graph, y=None)",
    "PhraseClusterer.get_params": "(self, deep=True)",
    "PhraseClusterer.load": "(path, *, plugins=())",
    "PhraseClusterer.parameters": "(self)",
    "PhraseClusterer.parse": "(self, sentences, *, method='mbr', seed=1)",
    "PhraseClusterer.predict": "(self, phrases)",
    "PhraseClusterer.predict_proba": "(self, phrases)",
    "PhraseClusterer.save": "(self, path)",
    "PhraseClusterer.set_params": "(self, **params)",
    "PhraseGraph.contexts": "property",
    "PhraseGraph.counts": "property",
    "PhraseGraph.from_coo": "(counts, phrases=None, contexts=None)",
    "PhraseGraph.from_parallel": "(sources, targets, links=None, *, side='target', max_phrase_length=10, window=1, "
    "text=None)",
    "PhraseGraph.from_text": "(sentences, *, max_phrase_length=3, window=1)",
    "PhraseGraph.from_treebank": "(path, *, max_phrase_length=3, window=1, encoding='utf-8')",
    "PhraseGraph.phrases": "property",
    "Run": "(path, *, plugins=(), glossary=None, memory=None)",
    "Run.correct": "(self, source, translation)",
    "Run.translate_with_confidence": "(self, lines, *, n_jobs=1)",
    "Run.config": "property",
    "Run.label": "(self, lines, *, max_length=None)",
    "Run.metrics": "property",
    "Run.nbest": "(self, lines, k=10, *, n_jobs=1)",
    "Run.parameters": "(self)",
    "Run.parse": "(self, lines, *, method='mbr', seed=1)",
    "Run.parse_with_scores": "(self, lines, *, method='mbr', seed=1)",
    "Run.sample": "(self, count, *, seed=1)",
    "Run.write_splits": "(self, folder)",
    "Run.translate": "(self, lines, *, n_jobs=1)",
}
PINNED_FOR_PLUGINS = {
    models: {"EM", "Backend", "Factored", "Graph", "Model", "Snapshot", "State", "scaled"},
    parts: {
        *("Part", "Labeller", "Evidence", "TrainingText"),
        *("DecoderFeature", "LabelledCorpus", "Rules", "Applications"),
        *("SecondPassModel", "TrainingPairs", "SentencePairs"),
        *("Text", "Spans", "Phrases", "ParallelCorpus", "Occurrences", "Labelling"),
    },
}


def described(member):
    if isinstance(member, property):
        return "property"
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(member).parameters.values()]
    return str(inspect.Signature(parameters))


def test_names_and_signatures_stay():
    assert api.__all__ == ["Hypothesis", "InputError", "LabelledSpan", "PhraseClusterer", "PhraseGraph", "Run"]
    assert issubclass(api.InputError, ValueError)
    found = {
        kind.__name__: described(kind) for kind in (api.Hypothesis, api.LabelledSpan, api.PhraseClusterer, api.Run)
    }
    for kind in (api.PhraseClusterer, api.PhraseGraph, api.Run):
        found |= {f"{kind.__name__}.{name}": described(getattr(kind, name)) for name in dir(kind) if name[0] != "_"}
    assert found == PINNED


@pytest.mark.parametrize("module", PINNED_FOR_PLUGINS, ids=lambda module: module.__name__)
def test_the_names_for_plugins_stay(module):
    assert PINNED_FOR_PLUGINS[module] <= set(module.__all__) <= vars(module).keys()


@pytest.mark.slow
def test_it_works_without_hydra(request):
    program = """
import sys
sys.modules.update(hydra=None, omegaconf=None)
from induce.api import PhraseClusterer, PhraseGraph, Run
print(len(PhraseClusterer("vb", n_clusters=2).fit_predict(PhraseGraph.from_text(["a b", "c"]))))
print(*Run("tests/released/format_1/raw").translate(["Nyu ka wof ka o miru ra."]))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=request.config.rootpath, capture_output=True, text=True)
    assert done.stdout.startswith("4\nThe cat will"), done.stderr
