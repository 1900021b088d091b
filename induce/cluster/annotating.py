"""Fitting the token annotators that the graph's slots need: word classes, HMM states and encoder codes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from induce.arrays import Arrays
from induce.cluster.backend import Backend
from induce.cluster.hmm import Hmm
from induce.cluster.shard import Shard
from induce.corpus.text.exchange import word_classes
from induce.corpus.text.spelling import SpellingFeatures
from induce.corpus.text.text import Text
from induce.formats.storage.archive import prefixed, under
from induce.graph.annotators import Annotator, WordClasses
from induce.graph.encoder.codes import EncoderCodes
from induce.graph.encoder.files import fingerprint, folder_of
from induce.graph.slots import Slots
from induce.run.config.slots import ENCODER, annotation_of, family_of
from induce.run.record import folder_checksum

# Returns a stage's arrays, given its name, the text, the rest of its cache key, and the function that builds them.
Cached = Callable[[str, Text, object, Callable[[], Arrays]], Arrays]

_HMM_ITERATIONS = 15


def uncached(stage: str, text: Text, depends_on: object, build: Callable[[], Arrays]) -> Arrays:
    """Build a stage's arrays without a cache. This is the default `Cached`."""
    return build()


@dataclass(frozen=True)
class Annotating:
    """The settings with which annotators are fitted. Each fitted annotator is an entry of the stage cache."""

    seed: int
    backend: Backend
    cached: Cached
    encoder: str | None
    codes: int  # the size of the encoder's coarser codebook

    def slots(self, names: list[str], text: Text) -> tuple[Slots, Arrays]:
        """Fit the annotators that the named slots need. Return the slots, and the annotations of the text."""
        wanted = {family_of(annotation_of(name)) for name in names}
        classes, states = (sorted(size for family, size in wanted if family == kind) for kind in ("class", "state"))
        annotators = [self._states(text, size) for size in states] + ([self._classes(text, classes)] if classes else [])
        annotations = Slots(names, annotators).annotate(text)
        if any(family in ENCODER for family, _ in wanted):
            encoder, codes = self._encoder(text)
            annotators, annotations = [*annotators, encoder], annotations | codes
        return Slots(names, annotators), annotations

    def _classes(self, text: Text, sizes: list[int]) -> Annotator:
        def build() -> Arrays:
            spelling = SpellingFeatures.of(text.vocabulary)
            with ThreadPoolExecutor(self.backend.workers) as pool:
                classes = list(pool.map(lambda size: word_classes(text, size, (self.seed, size), spelling), sizes))
            return WordClasses.of(text, sizes, classes).save()

        return Annotator.load(self.cached("classes", text, [sizes, self.seed], build))

    def _states(self, text: Text, size: int) -> Annotator:
        def build() -> Arrays:
            with self.backend.repeatable():
                hmm = Hmm(text, size, [(self.seed, 0)], replace(self.backend, shard=Shard()))
                for _ in range(_HMM_ITERATIONS):
                    hmm.step()
            return hmm.tagger(0).save()

        with self.backend.in_use(f"Take fewer states than {size} in graph.slots"):
            return Annotator.load(self.cached("states", text, [size, self.seed, self.backend.device.type], build))

    def _encoder(self, text: Text) -> tuple[Annotator, Arrays]:
        """Return the encoder's annotator and the text's codes. Both are cached, since encoding is most of the work."""
        name, device = self.encoder, str(self.backend.device)
        assert name  # checked with the settings

        def build() -> Arrays:
            fitted, codes = EncoderCodes.fit(text, name, device, self.seed, self.codes)
            return prefixed("fitted", fitted.to_arrays()) | {"codes": codes}

        key = [fingerprint(name), folder_checksum(folder_of(name)), self.codes, self.seed, self.backend.device.type]
        with self.backend.in_use("Choose a smaller graph.encoder"):
            arrays = self.cached("encoder", text, key, build)
        annotator = replace(EncoderCodes.from_arrays(under("fitted", arrays)), device=device)
        return annotator, dict(zip(ENCODER, arrays["codes"].T, strict=True))
