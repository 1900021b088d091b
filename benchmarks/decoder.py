"""Mean model score and CPU time of the decoder against cdec's at pop limit 200, on the same files.

python benchmarks/decoder.py FOLDER INPUT --cdec PATH

FOLDER holds grammar.gz, lm.arpa.gz and weights.txt, as a run of tokenised text does. Loading is not timed.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from measure import cdec_settings, measure

from induce.decode.batch import Batch
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.lm.arpa import read_arpa
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from induce.formats.cdec.weights import read_weights
from induce.formats.text import read_lines
from induce.grammar.text_format import read_grammar


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("input", type=Path)
    parser.add_argument("--cdec", required=True)
    parser.add_argument("--pop-limits", nargs="+", type=int, default=[200])
    parser.add_argument("--beam", type=float, default=8, help="ours, as a run has it by default")
    args = parser.parse_args()
    lines = list(read_lines(args.input))
    grammar_file, lm_file, weights_file = (args.folder / name for name in ("grammar.gz", "lm.arpa.gz", "weights.txt"))
    with tempfile.TemporaryDirectory() as folder:
        settings = cdec_settings(folder, lm_file, f"grammar={grammar_file}")
        command = [args.cdec, "-c", settings, "-w", weights_file, "--quiet", "-k", "1"]
        loading, whole = measure(*command), measure(*command, stdin="\n".join(lines) + "\n")
    peer = whole.cpu - loading.cpu
    score = statistics.mean(float(line.rpartition("|||")[2]) for line in whole.output.splitlines())
    print(f"cdec: mean score {score:.3f}, {peer:.2f} s")

    grammar, lm, weights = read_grammar(grammar_file), NgramScorer(read_arpa(lm_file)), read_weights(weights_file)
    for limit in args.pop_limits:
        began = time.process_time()
        decoder = ChartDecoder(grammar, lm, SearchSettings(limit, beam=args.beam), " ".join(lines).split())
        with Batch([line.split() for line in lines], decoder) as batch:
            score = statistics.mean(found.scores[0] for found in batch.translate(weights, OutputRequest()))
        seconds = time.process_time() - began
        print(f"pop limit {limit}: mean score {score:.3f}, {seconds:.2f} s, {seconds / peer:.2f} times cdec's")


if __name__ == "__main__":
    main()
