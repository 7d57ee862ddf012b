import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

import lmlab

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
