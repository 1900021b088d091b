"""CPU time of the whole Tanaka Hiero experiment against cdec's tools, with the corpus's own alignments for both.

python benchmarks/toolchain.py TANAKA_DIR --tools DIR

DIR holds cdec, lmplz, sacompile and extract. They estimate the language model, extract rules, make 100-best lists
of the dev set and translate the test set. The dev set is decoded once and counted six times, since our run decodes
it six times. No optimiser is charged to cdec. It has no source-context models, so our run has none either.
"""

import argparse
import json
import tempfile
from pathlib import Path

from measure import cdec_settings, induce, measure

from induce.formats.text import read_lines, write_lines

WEIGHTS = {"EgivenFCoherent": -0.5, "CountEF": 0.2, "MaxLexFgivenE": -0.4, "MaxLexEgivenF": -0.2, "Glue": -0.3}
WEIGHTS |= {"LanguageModel": 1, "LanguageModel_OOV": -1, "WordPenalty": -1.5, "PassThrough": -1}


def peer_seconds(corpus: Path, tools: Path, folder: Path) -> dict[str, float]:
    def lines(name: str) -> list[str]:
        return list(read_lines(next(path for path in (corpus / name, corpus / f"{name}.gz") if path.exists())))

    def run(stage: str, tool: str, *arguments: object, given: list[str] | None = None) -> list[str]:
        cost = measure(tools / tool, *arguments, stdin="".join(f"{line}\n" for line in given or []), folder=folder)
        seconds[stage] = seconds.get(stage, 0) + cost.cpu
        return cost.output.splitlines()

    seconds: dict[str, float] = {}
    write_lines(folder / "bitext", map("{} ||| {}".format, lines("train.ja"), lines("train.en")))
    write_lines(folder / "links", lines("train.ja-en.align"))
    write_lines(folder / "weights", (f"{name} {value}" for name, value in WEIGHTS.items()))
    write_lines(folder / "lm", run("lm", "lmplz", "-o", 4, "-S", "500M", "-T", folder, given=lines("train.en")))
    run("extracting", "sacompile", "-b", "bitext", "-a", "links", "-c", "extract.ini", "-o", folder / "index")
    dev, test = (
        run("extracting", "extract", "-t", 1, "-c", "extract.ini", "-g", folder / part, given=lines(f"{part}.ja"))
        for part in ("dev", "test")
    )
    decoder = ["cdec", "-c", cdec_settings(folder, folder / "lm"), "-w", "weights", "--quiet"]
    run("tuning", *decoder, "-k", 100, "-r", given=dev)
    seconds["tuning"] *= 6
    run("test", *decoder, given=test)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tools", required=True, type=lambda name: Path(name).resolve())
    parser.add_argument("--keep", help="a folder for our run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = ["data=tanaka", f"data.dir={args.corpus}", f"hydra.run.dir={args.keep or Path(folder, 'run')}"]
        ours = induce("train", "+experiment=hiero", "decoder.models=[]", *data, "workers=1", "cache_dir=null")
        print(f"induce: {ours}; test BLEU {json.loads(ours.output)['test/bleu']:.2f}", flush=True)
        seconds = peer_seconds(args.corpus, args.tools, Path(folder))
    print("cdec:", ", ".join(f"{stage} {value:.1f} s" for stage, value in seconds.items()))
    print(f"induce takes {ours.cpu / sum(seconds.values()):.2f} times cdec's {sum(seconds.values()):.1f} CPU s")


if __name__ == "__main__":
    main()
