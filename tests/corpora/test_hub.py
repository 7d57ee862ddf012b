import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

import lmlab
from reading import splits_of

CARD = """---
configs:
- config_name: short
  data_files:
  - {split: train, path: train.jsonl}
  - {split: validation, path: validation.jsonl}
---
"""
FILES = {
    "README.md": CARD,
    "train.jsonl": "".join(json.dumps({"body": f"a b {i}", "y": i % 2}) + "\n" for i in range(50)),
    "validation.jsonl": json.dumps({"body": "a b", "y": 0}) + "\n",
}
OPTIONS = ":config=short:column=body:limit=5"
COMMIT = "0" * 40


def check(row):
    assert row["metrics"]["predictions"] == 3
    assert row["provenance"]["vocabulary_size"] == 3 + 2 + 5


def test_a_local_data_set_folder(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    check(*lmlab.run(f"hub:name={tmp_path}{OPTIONS}", "whitespace:min_count=1").rows)
    with pytest.raises(lmlab.InputError, match="no column 'text'"):
        lmlab.run(f"hub:name={tmp_path}:config=short")
    with pytest.raises(lmlab.InputError, match="cannot open the data set"):
        lmlab.run(f"hub:name={tmp_path}:config=long")


def data_set(folder, **splits):
    """A local data set whose splits hold rows with these labels."""
    card = "---\nconfigs:\n- config_name: default\n  data_files:\n"
    for name, labels in splits.items():
        card += f"  - {{split: {name}, path: {name}.jsonl}}\n"
        rows = [json.dumps({"text": f"{name} {i}", "y": y}) for i, y in enumerate(labels)]
        (folder / f"{name}.jsonl").write_text("\n".join(rows))
    (folder / "README.md").write_text(f"{card}---\n")
    return f"hub:name={folder}:label=y"


def test_splits_with_other_names_must_be_named(tmp_path):
    spec = data_set(tmp_path, train=[-1, 1], validation_matched=[1], test_matched=[-1, -1])
    for options in "", ":test=test_matched", ":valid=dev", ":valid=train:test=train":
        with pytest.raises(lmlab.InputError, match=r"validation_matched.*valid= and test="):
            splits_of(spec + options)
    found = splits_of(f"{spec}:valid=validation_matched:test=test_matched")
    assert list(found.valid) == ["validation_matched 0"]
    assert (found.train.labels.texts(), found.test.labels.texts()) == (["-1", "1"], ["", ""])


def test_held_out_limit_samples_a_split_that_is_sorted_by_label(tmp_path):
    spec = data_set(tmp_path, train=[0], test=[0] * 200 + [1] * 200, unsupervised=[0])
    first, second = (splits_of(f"{spec}:held_out_limit=100").test for _ in range(2))
    assert list(first) == list(second)
    assert len(set(first)) == 100
    assert 35 < first.labels.texts().count("1") < 65


class MockHub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        entries = [
            {"type": "file", "path": name, "size": len(content), "oid": COMMIT}
            for name, content in FILES.items()
        ]
        body = None
        if "/resolve/" in path:
            body = FILES.get(path.rpartition("/")[2])
        elif "/tree/" in path or "/paths-info/" in path:
            body = json.dumps(entries)
        elif path.startswith("/api/datasets/lab/tiny"):
            siblings = [{"rfilename": name} for name in FILES]
            body = json.dumps({"id": "lab/tiny", "sha": COMMIT, "siblings": siblings})
        self.send_response(404 if body is None else 200)
        if body is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(body or "")))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{len(body or "")}"')
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write((body or "").encode())

    do_HEAD = do_POST = do_GET

    def log_message(self, *args):
        pass


def test_a_mock_of_the_hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "NO_PROXY": "127.0.0.1",
        }
        command = [sys.executable, "-m", "lmlab", "run", "-c", f"hub:name=lab/tiny{OPTIONS}"]
        command += ["-t", "whitespace:min_count=1", "--format", "jsonl"]
        output = subprocess.check_output(command, env=settings)
        server.shutdown()
    check(json.loads(output))
