"""Choosing, fetching and quantising weights, against a hub that the test serves."""

import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import gguf
import numpy as np
import pytest

from sr_lsp.base.errors import ModelError
from sr_lsp.model.embedded import catalog
from sr_lsp.model.embedded.convert import describe
from sr_lsp.model.embedded.download import download
from sr_lsp.model.embedded.quantise import q4_k
from tests.support.lsp_client import Editor

DEFAULT = catalog.DEFAULT_MODEL
WEIGHTS = bytes(range(256)) * 100


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Range"]))
        self.server.tokens.add(self.headers["Authorization"])
        lfs = {"oid": hashlib.sha256(WEIGHTS).hexdigest(), "size": len(WEIGHTS), "pointerSize": 1}
        name = self.path.rpartition("/")[2]
        if refusal := next((v for k, v in self.server.refusals.items() if k in self.path), 0):
            self.reply(refusal, b"{}")
        elif "/tree/" in self.path:
            files = [
                {"type": "file", "path": name, "size": len(WEIGHTS), "oid": "0", "lfs": lfs}
                for name in self.server.large
            ]
            for name, data in self.server.small.items():
                blob = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
                files.append({"type": "file", "path": name, "size": len(data), "oid": blob})
            self.reply(200, json.dumps(files).encode())
        elif name in self.server.small:
            self.reply(200, self.server.small[name])
        elif "/api/" in self.path:
            self.reply(200, json.dumps({"id": "tiny", "sha": "a" * 40}).encode())
        elif self.headers["Range"]:
            self.reply(206, self.server.content[int(self.headers["Range"][6:-1]) :])
        else:
            self.reply(200, self.server.content, cut=1000)

    def reply(self, status, body, cut=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:cut])


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.seen, server.tokens, server.content = [], set(), WEIGHTS
        server.large, server.small, server.refusals = ["tiny-q8_0.gguf", "tiny-q4_k_m.gguf"], {}, {}
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
        monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 500)
        monkeypatch.setattr("huggingface_hub.file_download.time", Mock(wraps=time, sleep=Mock()))
        yield server
        server.shutdown()


def test_the_default_is_fetched_at_its_revision_across_a_broken_connection(hub):
    weights = catalog.find_weights(None)
    assert (weights.repository, weights.files[0].name) == (DEFAULT, "tiny-q4_k_m.gguf")
    assert any(catalog._DEFAULT_REVISION in path for path, _ in hub.seen)
    download(weights, lambda *_: None)
    assert weights.path.read_bytes() == WEIGHTS
    assert hub.seen[-1][1] == "bytes=1000-"

    hub.seen.clear()
    assert not catalog.find_weights(None).files
    assert hub.seen == []


def test_the_publishers_ready_file_is_preferred_if_it_is_the_known_one(hub, monkeypatch):
    monkeypatch.setattr(catalog, "_READY_CHECKSUM", hashlib.sha256(WEIGHTS).hexdigest())
    weights = catalog.find_weights(None)
    assert (weights.name, weights.repository) == (DEFAULT, f"{DEFAULT}-GGUF")
    hub.refusals["-GGUF"] = 403
    assert catalog.find_weights(None).repository == DEFAULT


@pytest.mark.parametrize(("status", "cure"), [(503, "Try again later"), (401, "set HF_TOKEN")])
def test_no_other_model_is_taken_when_the_hub_fails(hub, status, cure):
    hub.refusals["granite"] = status
    with pytest.raises(ModelError, match=cure):
        catalog.find_weights(None)
    assert all("granite" in path for path, _ in hub.seen)


def test_another_model_on_disk_is_named_but_opened_only_on_request(hub):
    download(catalog.find_weights("someone/tiny"), lambda *_: None)
    assert "set model to someone/tiny" in catalog.find_weights(None).cost()
    assert not catalog.find_weights("someone/tiny").files


def test_the_hubs_own_cache_serves_with_no_network(hub, tmp_path):
    home = tmp_path / "hub/models--someone--tiny"
    for name, data in {"refs/main": b"a" * 40, f"snapshots/{'a' * 40}/t.gguf": WEIGHTS}.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_bytes(data)
    download(weights := catalog.find_weights("someone/tiny"), lambda *_: None)
    assert (weights.path.read_bytes(), hub.seen) == (WEIGHTS, [])


def test_too_little_room_is_found_before_the_download(hub, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: Mock(free=10))
    with pytest.raises(ModelError, match="are free"):
        download(catalog.find_weights(None), lambda *_: None)
    assert not any("/resolve/" in path for path, _ in hub.seen)


def checkpoint(**config):
    tokenizer = {
        "pre_tokenizer": {"type": "ByteLevel"},
        "added_tokens": [{"content": "<end>", "id": 1, "special": True}],
        "model": {"vocab": {"a": 0}, "merges": ["a a"]},
    }
    files = {
        "config.json": {"model_type": "llama", "hidden_size": 8, "num_attention_heads": 2} | config,
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": {"bos_token": None, "eos_token": "<end>"},
    }
    return {k: json.dumps(v).encode() for k, v in files.items()} | {"chat_template.jinja": b"hi"}


def test_a_checkpoint_that_cannot_be_converted_is_refused_before_its_weights_come(hub):
    hub.large, hub.small = ["model.safetensors"], checkpoint(rope_parameters={"rope_type": "yarn"})
    with pytest.raises(ModelError, match="cannot be converted"):
        download(weights := catalog.find_weights("someone/tiny"), lambda *_: None)
    assert not any(path.endswith(".safetensors") for path, _ in hub.seen)
    assert not weights.path.with_suffix(".partial").exists()


def test_a_newer_checkpoints_description_is_read_whole(tmp_path):
    files = checkpoint(rope_parameters={"rope_type": "default", "rope_theta": 5e5})
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (said,) = describe({name: tmp_path / name for name in files}).kv_data
    assert said["llama.rope.freq_base"].value == 5e5
    assert said["tokenizer.chat_template"].value == "hi"


def test_a_cancelled_download_goes_on_where_it_stopped(hub):
    def cancel(_stage, done, _total):
        if done >= 2000:
            raise KeyboardInterrupt

    weights = catalog.find_weights(None)
    with pytest.raises(KeyboardInterrupt):
        download(weights, cancel)
    download(weights, lambda *_: None)
    assert (hub.seen[-1][1], weights.path.read_bytes()) == ("bytes=2000-", WEIGHTS)


@pytest.mark.parametrize(("withheld", "sent"), [(True, None), (False, "Bearer made-up")])
def test_the_token_is_sent_only_if_the_hubs_settings_allow(hub, monkeypatch, withheld, sent):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", withheld)
    download(catalog.find_weights(None), lambda *_: None)
    assert hub.tokens == {sent}


def test_a_download_with_the_wrong_checksum_is_never_used(hub):
    hub.content = WEIGHTS[::-1]
    with pytest.raises(ModelError, match="checksum"):
        download(catalog.find_weights(None), lambda *_: None)
    assert catalog.weights_on_disk(None) is None


def test_an_editor_is_asked_before_a_download(hub, project):
    with Editor({"model": "someone/tiny", "noRun": True}) as editor:
        editor.open(project / "sample.py", "a = 1\n")
        editor.run("Self-Refine selection: readability")
        question = editor.expect("window/showMessageRequest")
        assert "one-time download" in question["params"]["message"]
        editor.answer(question, {"title": "Not now"})
        assert "No model was downloaded" in editor.expect("window/showMessage")["params"]["message"]
    assert not any("/resolve/" in path for path, _ in hub.seen)


def test_q4_k_is_read_back_closer_than_q4_0():
    kinds = gguf.GGMLQuantizationType
    weights = np.random.default_rng(0).normal(0, 0.02, (8, 512)).astype(np.float32)
    weights[0] = 0
    ours = gguf.dequantize(q4_k(weights), kinds.Q4_K) - weights
    theirs = gguf.dequantize(gguf.quantize(weights, kinds.Q4_0), kinds.Q4_0) - weights
    assert ours.std() < theirs.std()
    assert not ours[0].any()
