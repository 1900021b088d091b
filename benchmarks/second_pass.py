"""What each model of the second pass is worth on a finished run: test BLEU with it alone added, and with it left out.

python benchmarks/second_pass.py RUN

The run's corpus must be where it was. Each set of models is tuned on dev, as the run's own was.
"""

import argparse
from pathlib import Path

import numpy as np

from induce.decode.search import OutputRequest
from induce.decode.tune.rounds import tune_lists
from induce.localise.opening import FileOverrides, open_translator
from induce.metrics.translation import Scorer
from induce.pipeline.data import read_inputs
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of
from induce.systems.search import Segment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    run = RunFolder(parser.parse_args().run)
    config, translator = run.settings(), open_translator(system_of(run), FileOverrides(), {})
    held_out = read_inputs(config.data, config.seed, True).held_out
    models = {model.kind: model for model in translator.second_pass.reranker.models}
    wanted, scorers, found = OutputRequest(config.rescoring.depth), {}, {}
    for name, size in (("dev", config.tune.sentences), ("test", None)):
        scorers[name] = Scorer(held_out[name].references[:size], translator.tokenizers.bleu_tokenizer)
        segments = [Segment(line, translator.tokenizers.source_tokens(line)) for line in held_out[name].sources[:size]]
        found[name] = list(translator.translate(segments, wanted))

    def bleu(chosen: list[str]) -> float:
        start = dict(translator.weights)
        for name in chosen:
            start |= models[name].starting_weights
        columns = list(map(found["dev"][0].feature_names.index, start))
        dev, test = ([(each.lines, each.nbest.features[:, columns]) for each in found[name]] for name in found)
        metric = scorers["dev"].metric(config.tune.metric)
        weights = np.array(list(tune_lists(dev, metric, start, config.seed, config.tune.method)[0].values()))
        return scorers["test"].scores([lines[(features @ weights).argmax()] for lines, features in test]).bleu

    print(f"no models {bleu([]):.2f}; lexicon {bleu(['lexicon']):.2f}; all {bleu(list(models)):.2f}")
    for name in list(models)[1:]:
        others = [other for other in models if other != name]
        print(f"{name}: with the lexicon {bleu(['lexicon', name]):.2f}; all but it {bleu(others):.2f}", flush=True)


if __name__ == "__main__":
    main()
