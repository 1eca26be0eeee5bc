"""Tiny random models stand in for the large ones, so that each architecture can be held against transformers."""

import hashlib
import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from django.conf import settings
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from inference import samples, store, t5, weights
from inference.errors import DownloadFailed, NeedsTorch
from inference.hub import cached
from inference.models import Embedder
from inference.runtime import open_tokenizer
from inference.streamed import checkpoint, convert, graph, remote
from tests import loopback

SIZES = {"vocab_size": 300, "hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4}
ENCODER = SIZES | {"num_hidden_layers": 2, "initializer_range": 0.2}
DEBERTA = {
    "relative_attention": True, "position_buckets": 256, "norm_rel_ebd": "layer_norm", "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"], "position_biased_input": False, "type_vocab_size": 0, "pooler_hidden_size": 32,
}  # fmt: skip
T5 = {"vocab_size": 300, "d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4}
MODELS = {
    "BertModel": ENCODER,
    "BertForSequenceClassification": ENCODER,
    "XLMRobertaForSequenceClassification": ENCODER | {"max_position_embeddings": 514, "type_vocab_size": 1},
    "MPNetModel": ENCODER | {"max_position_embeddings": 514},
    "DebertaV2ForSequenceClassification": ENCODER | DEBERTA,
    "T5ForConditionalGeneration": T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False},
}


def saved(name, folder, **changes):
    """A model in which no weight is left at a value that would hide its being dropped."""
    torch.manual_seed(0)
    kind = getattr(transformers, name)
    model = kind(kind.config_class(**MODELS[name] | changes)).eval()
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
    folder.mkdir()
    save_file({key: value.numpy().copy() for key, value in model.state_dict().items()}, folder / weights.FILE)
    role = "judge" if name.startswith("T5") else "embedder" if name.endswith("Model") else "classifier"
    architecture = convert.ARCHITECTURES[model.config.model_type](role, model.config.to_dict())
    random = np.random.default_rng(0)
    ranges = {"input_ids": (3, 300), "token_type_ids": (0, 2)}
    feeds = [{key: random.integers(*ranges[key], (1, n)) for key in architecture.inputs} for n in (1, 9, 512)]
    return model, architecture, feeds


@pytest.mark.parametrize("name", MODELS)
def test_each_architecture_gives_what_transformers_does(name, tmp_path):
    model, architecture, feeds = saved(name, tmp_path / "original")
    built, _ = convert.build(architecture.steps(), str(tmp_path / "original"), tmp_path, feeds)
    for feed, exact in zip(feeds, built.kept["output"].exact, strict=True):
        inputs = {key: torch.from_numpy(ids) for key, ids in feed.items()}
        with torch.no_grad():
            if architecture.role == "judge":
                expected = t5.FirstStep(model)(**inputs)
            else:
                output = model(**inputs)[0][0]
                expected = output.mean(0) if architecture.role == "embedder" else output
        assert np.allclose(exact, expected, atol=2e-4)
    built.save(built.kept["output"], tmp_path / "model.onnx")
    samples.check(architecture.role, tmp_path / "model.onnx", feeds, built.kept["output"].exact)


class Hub(loopback.Handler):
    def do_HEAD(self):
        etag = hashlib.sha256(self.server.data).hexdigest()
        self.begin(200, {"ETag": f'"{etag}"', "Content-Length": len(self.server.data), "X-Repo-Commit": "0" * 40})

    def do_GET(self):
        hub = self.server
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-")) if hub.ranges else 0
        hub.starts.append(start)
        self.begin(206 if hub.ranges else 200, {"Content-Length": len(hub.data) - start})
        self.wfile.write(hub.data[start : hub.breaks.pop(0) if hub.breaks else None])


@pytest.fixture
def hub(tmp_path, monkeypatch):
    _, architecture, feeds = saved("BertModel", tmp_path / "original", num_hidden_layers=12)

    def converted(source="some/model", folder=tmp_path):
        built, checksum = convert.build(architecture.steps(), source, folder, feeds)
        built.save(built.kept["output"], folder / "model.onnx")
        return checksum, (folder / "model.onnx").read_bytes(), (folder / graph.WEIGHTS).read_bytes()

    with loopback.Server(Hub).start() as server:
        server.data, server.converted = (tmp_path / "original" / weights.FILE).read_bytes(), converted
        server.ranges, server.breaks, server.starts = True, [], []
        server.whole = converted(str(tmp_path / "original"), tmp_path / "original")
        monkeypatch.setattr(checkpoint, "hf_hub_url", lambda *parts: "/".join([server.url, *parts]))
        yield server


def test_a_model_comes_in_one_request_though_its_layers_are_out_of_order(hub, tmp_path):
    assert hub.converted() == hub.whole
    assert hub.starts == [0]
    done, total = json.loads((tmp_path / store.PROGRESS).read_text())
    assert done == total > 0.9 * len(hub.data)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_connection_that_breaks_is_taken_up_again(hub, ranges):
    hub.ranges, hub.breaks = ranges, [70_001, 200_003]
    assert hub.converted() == hub.whole
    assert hub.starts == ([0, 70_001, 200_003] if ranges else [0, 0, 0])


def interrupt(hub):
    hub.breaks = [len(hub.data) * 9 // 10] * remote.TRIES
    with pytest.raises(DownloadFailed, match="the model some/model"):
        hub.converted()
    hub.starts.clear()


def test_a_conversion_that_was_interrupted_carries_on(hub, monkeypatch):
    interrupt(hub)
    monkeypatch.setattr(remote, "SKIPPED", 0)
    assert hub.converted() == hub.whole
    _header, held_too_early, rest = hub.starts
    assert held_too_early > len(hub.data) * 0.3 and rest > len(hub.data) * 0.8


@pytest.mark.parametrize("file", [graph.WEIGHTS, convert.SNAPSHOT])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:5000] + bytes(3000) + data[8000:]])
def test_what_a_crash_damaged_is_done_again(hub, tmp_path, file, damage):
    interrupt(hub)
    (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    assert hub.converted() == hub.whole


def test_weights_that_changed_between_two_tries_are_not_mixed(hub, tmp_path):
    original, hub.data = hub.data, hub.data[:30_000] + bytes(40_000) + hub.data[70_000:]
    interrupt(hub)
    hub.data = original
    assert hub.converted() == hub.whole


@hypothesis_settings(max_examples=40)
@given(st.permutations(range(12)), st.integers(1, 12), st.integers(0, 600))
def test_tensors_come_whole_in_any_order_with_any_room(tmp_path_factory, order, count, room):
    folder = tmp_path_factory.mktemp("checkpoint")
    tensors = {f"{n}.weight": np.full((n + 1, 2), n, np.float16 if n % 3 else np.float32) for n in range(12)}
    save_file(tensors, folder / weights.FILE)
    sizes, names = [], [f"{n}.weight" for n in order[:count]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, "HELD", room)
        groups = list(checkpoint.Checkpoint(str(folder)).stream([(name,) for name in names], sizes.append))
    assert [list(group) for group in groups] == [[name] for name in names]
    assert all(np.array_equal(group[name], tensors[name]) for group, name in zip(groups, names, strict=True))
    assert sum(sizes) == sum(tensors[name].nbytes for name in names)


def test_a_default_model_is_converted_without_torch_and_its_original_is_not_kept(tmp_path):
    name, draft = "sentence-transformers/all-MiniLM-L6-v2", tmp_path / "draft"
    draft.mkdir()
    code = (
        "import pathlib, sys; sys.modules.update(torch=None, transformers=None, sentence_transformers=None)\n"
        "from inference.streamed.convert import convert; convert('embedder', sys.argv[1], pathlib.Path(sys.argv[2]))"
    )
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub")}
    subprocess.run([sys.executable, "-c", code, name, draft], env=environment, check=True)
    assert not list(tmp_path.rglob("*.safetensors")) and weights.changed(name, draft) is None
    leave, holiday, disk = Embedder(draft).embed(["annual leave", "paid holiday", "the disk is full"])
    assert leave @ holiday > leave @ disk + 0.2


def test_white_space_is_no_token_to_the_judge():
    tokenizer = open_tokenizer(store.prepare("judge", settings.RAG_JUDGE_MODEL, settings.RAG_CACHE_DIR))
    assert tokenizer.encode(" Leave \n\n policy \n").ids == tokenizer.encode("Leave policy").ids


def test_another_model_asks_for_torch(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "has_torch", lambda: False)
    with pytest.raises(NeedsTorch, match=r"our/own-model needs torch.*setup.sh torch"):
        store.prepare("embedder", "our/own-model", tmp_path)


def test_a_conversion_ends_when_its_parent_is_killed(tmp_path):
    code = "import pathlib, sys; from inference import store; store.prepare('judge', sys.argv[1], pathlib.Path())"
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        address = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        environment = os.environ | {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_ETAG_TIMEOUT": "600"}
        parent = subprocess.Popen([sys.executable, "-c", code, "google/flan-t5-large"], env=environment, cwd=tmp_path)
        silent_hub.settimeout(120)
        with silent_hub.accept()[0] as request:
            request.settimeout(120)
            parent.kill()
            parent.wait()
            assert request.makefile("rb").read().startswith(b"HEAD")  # which returns once the child has hung up


def test_a_part_that_another_program_downloaded_is_not_taken_for_the_model(monkeypatch):
    there = {weights.FILE, "config.json", "tokenizer.json", "tokenizer_config.json"}
    monkeypatch.setattr("inference.hub.try_to_load_from_cache", lambda _, file: file in there and f"/kept/{file}")
    assert (cached("some/model", "classifier"), cached("some/model", "embedder")) == ("/kept", "")


def test_a_gpu_that_cannot_get_the_original_runs_the_converted_model(monkeypatch, caplog):
    def unreachable(source, role):
        raise DownloadFailed(source, "no network")

    folder = store.prepare("embedder", settings.RAG_EMBED_MODEL, settings.RAG_CACHE_DIR)
    expected = Embedder(folder, "onnx").embed(["leave"])
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("inference.originals.best_device", lambda: "cuda")
    monkeypatch.setattr("inference.hub.original", unreachable)
    assert np.array_equal(Embedder(folder).embed(["leave"]), expected) and "without the GPU" in caplog.text
    with pytest.raises(DownloadFailed):
        Embedder(folder, "torch")
