import json
import shutil
import subprocess
import sys
from string import ascii_lowercase

import huggingface_hub
import numpy as np
import pytest
import torch

from induce.api import PhraseClusterer, PhraseGraph, Run
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays, write_arrays
from induce.formats.text import read_lines
from induce.graph.encoder import codebooks
from induce.graph.encoder import codes as module
from induce.graph.encoder.codes import EncoderCodes
from induce.graph.encoder.states import Encoder, WordStates
from induce.metrics.labels import contingency, many_to_one

pytestmark = pytest.mark.slow

WORDS = ["the", "cat", "dog", "sat", "ran", "."]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *ascii_lowercase, *("##" + c for c in ascii_lowercase)]


def save_bert(folder, seed=0, layers=7):
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer  # seconds, in each process that collects

    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "max_position_embeddings": 24}
    config = BertConfig(vocab_size=len(PIECES), num_hidden_layers=layers, **sizes)
    model = BertForMaskedLM(config).eval()
    model.bert.embeddings.word_embeddings.weight.data *= 4  # so that words matter more than places
    model.save_pretrained(folder)
    BertTokenizer(vocab={piece: number for number, piece in enumerate(PIECES)}).save_pretrained(folder)
    return model.bert


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bert")


@pytest.fixture(scope="module", autouse=True)
def bert(folder):
    return save_bert(folder)


@pytest.fixture(scope="module")
def encoder(folder, bert):
    return Encoder.load(str(folder), "cpu", module.LAYERS)


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def random_text(sentences, longest, seed=0):
    random = np.random.default_rng(seed)
    return Text.of(random.choice(WORDS, length).tolist() for length in random.integers(longest, size=sentences))


def states_of(encoder, text):
    pieces = encoder.split(text)
    found = WordStates.joined(list(encoder.states(pieces, encoder.windows(pieces))))
    assert sorted(found.positions) == list(range(len(text.tokens)))
    return found.states[found.positions.argsort()]


def plain_states(bert, words):
    """One window, unpadded, through the whole model. Each word is given as its pieces."""
    ids = [PIECES.index(piece) for word in [["[CLS]"], *words, ["[SEP]"]] for piece in word]
    with torch.no_grad():
        hidden = torch.stack(bert(torch.tensor([ids]), output_hidden_states=True).hidden_states[3:7]).mean(0)[0]
    return np.stack([part.mean(0) for part in hidden[1:-1].split([len(word) for word in words])])


def test_a_state_is_the_mean_of_the_words_pieces(encoder, bert):
    text = Text.of([["cats", "\u200b", "sat"], [], ["x" * 40, "[SEP]"], ["dog"]])
    sentences = [
        [["cat", "##s"], ["[UNK]"], ["sat"]],
        [["x", "##x", "##x", "##x", "##x"], ["[UNK]", "s", "##e", "##p", "[UNK]"]],
        [["dog"]],
    ]
    expected = np.concatenate([plain_states(bert, words) for words in sentences])
    np.testing.assert_allclose(states_of(encoder, text), expected, atol=1e-5)
    assert len(encoder.model.encoder.layer) == 6


def test_a_long_sentence_gives_each_word_context_on_both_sides(encoder, bert):
    words = np.random.default_rng(0).choice(WORDS, 45).tolist()
    text = Text.of([words])
    windows = encoder.windows(encoder.split(text)).tolist()
    assert windows == [[0, 0, 15, 20], [10, 15, 25, 30], [20, 25, 35, 40], [30, 35, 45, 45]]
    expected = [plain_states(bert, [[word] for word in words[i:m]])[j - i : k - i] for i, j, k, m in windows]
    np.testing.assert_allclose(states_of(encoder, text), np.concatenate(expected), atol=1e-5)


def test_windows_fit_whatever_the_lengths_of_the_words(encoder):
    random = np.random.default_rng(0)
    text = Text.of(["x" * size for size in random.integers(1, 9, length)] for length in range(40))
    assert np.isfinite(states_of(encoder, text)).all()


def test_a_sample_gives_codes_for_the_rest_and_for_new_text(folder, monkeypatch, tmp_path):
    monkeypatch.setattr(module, "SAMPLE_WORDS", 600)
    encoded, encode = [], Encoder._encode

    def counted(self, pieces, windows):
        found = encode(self, pieces, windows)
        encoded.extend(found.positions.tolist() if pieces.text is text else [])
        return found

    monkeypatch.setattr(Encoder, "_encode", counted)
    text = random_text(100, 30)
    fitted, codes = EncoderCodes.fit(text, str(folder), "cpu", 1, 6)
    assert sorted(encoded) == list(range(len(text.tokens)))  # one pass
    assert codes.shape == (len(text.tokens), 2)
    assert fitted.sizes.tolist() == [6, 18]
    assert many_to_one(contingency(text.tokens, codes[:, 1])) > 95
    assert (EncoderCodes.fit(text, str(folder), "cpu", 1, 6)[1] == codes).all()

    write_arrays(tmp_path / "codes.npz", fitted.to_arrays())
    stored = EncoderCodes.from_arrays(read_arrays(tmp_path / "codes.npz"))
    assert np.array_equal(list(stored.annotate(Text.of(list(text)[50:])).values()), codes[text.offsets[50] :].T)
    assert [len(each) for each in stored.annotate(Text.of([[]])).values()] == [0, 0]


def test_a_codebook_finds_planted_clusters_that_k_means_cuts_across():
    random = np.random.default_rng(0)
    planted = random.integers(2, size=2000)
    points = (random.normal(size=(2000, 2)) * [0.75, 0.1] + planted[:, None] * [1, 1]).astype(np.float32)
    book = codebooks.fit_codebook(points, 2, 2, random)
    assert many_to_one(contingency(planted, codebooks._k_means(points, 2, random).argmax(axis=1))) < 97
    assert many_to_one(contingency(planted, (points @ book.weights + book.biases).argmax(axis=1))) == 100


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("sentences", [[["cat"]], [["cat"]] * 5, [["the", "cat", "sat", ".", "the", "dog"]]])
def test_fewer_words_than_clusters(folder, sentences):
    fitted, codes = EncoderCodes.fit(Text.of(sentences), str(folder), "cpu", 1, 25)
    assert np.isfinite(fitted.weights).all()
    assert ((codes >= 0) & (codes < fitted.sizes)).all()


def test_a_shallow_encoder_gives_its_last_layer_and_a_changed_one_is_refused(tmp_path, monkeypatch):
    save_bert(tmp_path / "bert", layers=2)
    monkeypatch.chdir(tmp_path)
    fitted, _ = EncoderCodes.fit(random_text(5, 9), "bert", "cpu", 1, 2)
    assert (fitted.name, fitted.layers.tolist()) == (str(tmp_path.resolve() / "bert"), [2])
    save_bert(tmp_path / "bert", seed=1, layers=2)
    with pytest.raises(InputError, match="has changed since training"):
        fitted.annotate(random_text(5, 9))


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "no model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot load"),
        (lambda folder: (folder / "config.json").unlink(), "cannot load"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokenizer"),
        (lambda folder: configure(folder, model_type="gpt2"), "no plain masked language model"),
        (lambda folder: configure(folder, model_type="distilbert", n_heads=2), "lack|cannot load"),
    ],
)
def test_a_folder_that_cannot_be_used_is_named(copy, damage, message):
    damage(copy)
    with pytest.raises(InputError, match=message) as caught:
        Encoder.load(str(copy), "cpu", (3,))
    assert str(copy) in str(caught.value)


def test_a_folders_own_code_and_other_weights_are_not_used(copy, encoder):
    (copy / "own.py").write_text(f"open({str(copy / 'ran')!r}, 'w')")
    (copy / "adapter_model.bin").write_bytes(b"not weights")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    configure(copy, auto_map=classes, transformers_weights="adapter_model.bin", attn_implementation="other")
    assert (Encoder.load(str(copy), "cpu", module.LAYERS).probe() == encoder.probe()).all()
    configure(copy, model_type="own")
    with pytest.raises(InputError, match="custom code"):
        Encoder.load(str(copy), "cpu", module.LAYERS)
    assert not (copy / "ran").exists()


def test_a_name_is_looked_up_on_the_hub(folder, monkeypatch):
    def download(name, **patterns):
        if name != "some/bert":
            raise FileNotFoundError(name)
        return str(folder)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert Encoder.load("some/bert", "cpu", (3,)).name == "some/bert"
    with pytest.raises(InputError, match=r"some/other is no folder.*hf download"):
        Encoder.load("some/other", "cpu", (3,))


def test_transformers_is_needed_only_for_use(folder, monkeypatch):
    check = "import sys, induce.graph.encoder.codes; assert 'transformers' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install 'induce\[encoder\]'"):
        EncoderCodes.fit(random_text(5, 9), str(folder), "cpu", 1, 2)


@pytest.mark.parametrize("model", ["phrase_labels", "em"])
def test_a_run_caches_its_codes_and_labels_new_text_with_them(folder, tmp_path, train_here, monkeypatch, model):
    lines = [" ".join(words) for words in random_text(60, 9) if words]
    (tmp_path / "text.txt").write_text("\n".join(lines))
    keys = ["data=text", f"data.train={tmp_path}/text.txt", "data.tokenized=true", "graph.max_phrase_length=1"]
    keys += [f"model={model}", "model.clusters=6", f"graph.encoder={folder}", "device=cpu"]
    train_here(tmp_path / "a", *keys, f"cache_dir={tmp_path}/cache")
    stored = [entry.rpartition(":")[2] for line in read_lines(tmp_path / "a/spans.txt.gz") for entry in line.split()]
    assert [span.label for spans in Run(tmp_path / "a").label(lines) for span in spans] == stored

    graph = PhraseGraph.from_text(lines, max_phrase_length=1)
    fitted = PhraseClusterer(model, n_clusters=6, encoder=folder, device="cpu").fit(graph)
    fitted.save(tmp_path / "model")
    [spans] = Run(tmp_path / "a").label(["the fox"])
    assert f"X{PhraseClusterer.load(tmp_path / 'model').predict([('the', 'fox', '')])[0]}" == spans[1].label

    monkeypatch.delattr(EncoderCodes, "fit")
    train_here(tmp_path / "b", *keys, f"cache_dir={tmp_path}/cache")
    assert (tmp_path / "a/spans.txt.gz").read_bytes() == (tmp_path / "b/spans.txt.gz").read_bytes()
