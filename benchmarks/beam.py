"""CPU time and BLEU of a finished SCFG run under several values of `decoder.beam`, against the first.

python benchmarks/beam.py RUN DEV_SOURCE DEV_REFERENCE --lines 150 --beams 0 8

Matching, search and the second pass are timed. Opening the run and extracting its rules are not.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

from induce.decode.search import OutputRequest
from induce.formats.text import read_lines
from induce.localise.opening import FileOverrides, open_translator
from induce.metrics.translation import Scorer
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of
from induce.systems.search import Segment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "source", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--lines", type=int)
    parser.add_argument("--beams", nargs="+", type=float, default=[0, 8])
    args = parser.parse_args()
    lines, references = (list(islice(read_lines(path), args.lines)) for path in (args.source, args.reference))
    times = []
    for beam in args.beams:
        translator = open_translator(system_of(RunFolder(args.run)), FileOverrides(), {"beam": beam})
        with translator.batch(
            [Segment(line, translator.tokenizers.source_tokens(line)) for line in lines], workers=1
        ) as batch:
            began = time.process_time()
            found = list(translator.from_batch(batch, lines, OutputRequest()))
            times.append(time.process_time() - began)
        scorer = Scorer([[line] for line in references], translator.tokenizers.bleu_tokenizer)
        first_pass = scorer.scores([each.first_pass for each in found]).bleu
        bleu = scorer.scores([each.best for each in found]).bleu
        speed = f"{times[-1]:.1f} CPU s, {times[0] / times[-1]:.2f} times as fast as the first"
        print(f"beam {beam:g}: {speed}; BLEU {bleu:.2f}, first pass {first_pass:.2f}")


if __name__ == "__main__":
    main()
