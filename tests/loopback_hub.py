"""A stand-in for the Hugging Face Hub that listens on the loopback interface.

The client libraries read their endpoint when they are imported, so code under test runs in a subprocess:

    with LoopbackHub(tmp_path, models={"Helsinki-NLP/opus-mt-en-de": folder}) as hub:
        printed = hub.run("from transformers import AutoConfig; ...")
"""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

USER = "me"
TOKEN = "hf_loopback"
REPO_ROUTE = re.compile(
    r"(?:/api)?(?:/(datasets|models))?/([^/]+(?:/[^/]+)??)"
    r"(?:/(revision|resolve|tree|paths-info|preupload|commit|branch)/([^/]+)(?:/(.*))?)?"
)


class RefusalError(Exception):
    """An HTTP status and the Hub's `X-Error-Code`."""


@dataclass
class Repo:
    private: bool = False
    commits: dict = field(default_factory=dict)  # commit hash -> {path: bytes}
    branches: dict = field(default_factory=dict)  # name -> commit hash

    @property
    def files(self):
        return self.at("main")[1]

    def at(self, revision):
        sha = self.branches.get(revision, revision)
        if sha not in self.commits:
            raise RefusalError(404, "RevisionNotFound")
        return sha, self.commits[sha]

    def commit(self, files, branch="main"):
        contents = sorted((path, _digest(data)) for path, data in files.items())
        sha = _digest(repr((len(self.commits), contents)).encode())
        self.commits[sha], self.branches[branch] = dict(files), sha
        return sha


def _digest(data):
    return hashlib.sha1(data).hexdigest()


def _file_entry(path, data):
    return {"type": "file", "path": path, "size": len(data), "oid": _digest(data)}


class LoopbackHub:
    """Serves dataset pushes, `load_dataset`, and local model folders under the names given.

    `repos` maps ("models" or "datasets", name) to a `Repo`. `requests` lists each (method, path). The server
    is also the subprocesses' proxy, so a request meant for another host ends here, and is listed in `strays`.
    """

    def __init__(self, folder, models=None):
        self.home = Path(folder) / "hf_home"
        self.repos, self.requests, self.strays, self._uploads = {}, [], [], {}
        for name, model_folder in (models or {}).items():
            self.add_model(name, model_folder)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        """The whole environment for a subprocess: this server, an empty cache and a made-up token."""
        replaced = re.compile(r"^(HF|HUGGING_?FACE|TRANSFORMERS)_|_PROXY$", re.IGNORECASE)
        return {name: value for name, value in os.environ.items() if not replaced.search(name)} | {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(self.home),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "http_proxy": self.url,
            "https_proxy": self.url,
            "no_proxy": "127.0.0.1",
        }

    def run(self, code, *arguments, timeout=300):
        """Run Python source against this server, and return what it printed."""
        if "load_dataset" in code:
            # Else datasets asks the dataset viewer, on another host; no environment variable says so.
            code = f"import datasets; datasets.config.USE_PARQUET_EXPORT = False\n{code}"
        command = [sys.executable, "-c", code, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8", timeout=timeout)
        assert done.returncode == 0, done.stderr
        assert not self.strays, f"requests for other hosts: {self.strays}"
        return done.stdout

    def add_repo(self, kind, name, files, private=False):
        repo = self.repos[kind, name] = Repo(private)
        repo.commit(files)
        return repo

    def add_model(self, name, folder):
        paths = [path for path in Path(folder).rglob("*") if path.is_file()]
        return self.add_repo(
            "models", name, {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths}
        )

    def answer(self, url, body, signed_in):
        """Return JSON data, or a file's bytes with its headers."""
        path = url.path
        if path == "/api/validate-yaml":
            return {}
        if path == "/api/whoami-v2":
            return {"type": "user", "name": USER, "orgs": []}
        if path == "/api/repos/create":
            return self._create(json.loads(body))
        if path.startswith("/uploads/"):
            self._uploads[path.removeprefix("/uploads/")] = body
            return {}
        if path.endswith(".git/info/lfs/objects/batch"):
            return {"objects": [self._upload_address(item) for item in json.loads(body)["objects"]]}
        if not (match := REPO_ROUTE.fullmatch(path)):
            raise RefusalError(404, "")
        kind, name, action, revision, inside = match.groups()
        repo = self.repos.get((kind or "models", name))
        if repo is None or (repo.private and not signed_in):
            raise RefusalError(404 if signed_in else 401, "RepoNotFound")
        revision, inside = unquote(revision or "main"), unquote(inside or "")
        if action == "branch":
            repo.branches.setdefault(revision, repo.branches["main"])
            return {}
        sha, files = repo.at(revision)
        if action in (None, "revision"):
            siblings = [{"rfilename": path} for path in files]
            return {"id": name, "sha": sha, "private": repo.private, "siblings": siblings}
        if action == "resolve" and inside in files:
            return files[inside], {"ETag": f'"{_digest(files[inside])}"', "X-Repo-Commit": sha}
        if action == "tree":
            return self._tree(files, inside, recursive="recursive=true" in url.query.lower())
        if action == "paths-info":
            asked = parse_qs(body.decode()).get("paths", [])
            return [entry for entry in self._tree(files, "", recursive=True) if entry["path"] in asked]
        if action == "preupload":
            return {"files": [self._upload_mode(item["path"]) for item in json.loads(body)["files"]]}
        if action == "commit":
            return self._commit(name, repo, revision, body, pull_request="create_pr" in url.query)
        raise RefusalError(404, "EntryNotFound", sha)

    def _create(self, asked):
        kind = asked.get("type", "model") + "s"
        name = f"{asked.get('organization') or USER}/{asked['name']}"
        if (kind, name) not in self.repos:
            self.add_repo(kind, name, {}, bool(asked.get("private") or asked.get("visibility") == "private"))
        return {"url": f"{self.url}/{kind}/{name}".replace("/models/", "/", 1)}

    def _upload_address(self, item):
        return item | {"actions": {"upload": {"href": f"{self.url}/uploads/{item['oid']}"}}}

    @staticmethod
    def _upload_mode(path):
        mode = "lfs" if path.endswith(".parquet") else "regular"
        return {"path": path, "uploadMode": mode, "shouldIgnore": False}

    @staticmethod
    def _tree(files, folder, recursive):
        entries = {path: _file_entry(path, data) for path, data in files.items()}
        folders = {parent.as_posix() for path in files for parent in Path(path).parents} - {"."}
        entries |= {path: {"type": "directory", "path": path, "oid": "0" * 40} for path in folders}
        if folder and folder not in folders:
            raise RefusalError(404, "EntryNotFound")
        prefix = folder + "/" if folder else ""
        below = [path for path in sorted(entries) if path.startswith(prefix)]
        return [entries[path] for path in below if recursive or "/" not in path.removeprefix(prefix)]

    def _commit(self, name, repo, branch, body, pull_request):
        head, files = repo.at(branch)
        files = dict(files)
        for line in map(json.loads, body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "header" and value.get("parentCommit", head) != head:
                raise RefusalError(412, "")
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self._uploads[value["oid"]]
            elif key == "deletedFile":
                del files[value["path"]]
        page, answer = f"{self.url}/datasets/{name}", {}
        if pull_request:
            number = 1 + sum(ref.startswith("refs/pr/") for ref in repo.branches)
            branch, answer = f"refs/pr/{number}", {"pullRequestUrl": f"{page}/discussions/{number}"}
        sha = repo.commit(files, branch)
        return answer | {"commitOid": sha, "commitUrl": f"{page}/commit/{sha}"}


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        hub, url = self.server.hub, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.startswith("/"):
            hub.strays.append((self.command, self.path))
            return self.send(403, b"", {})
        hub.requests.append((self.command, url.path))
        try:
            answer = hub.answer(url, body, TOKEN in self.headers.get("Authorization", ""))
        except RefusalError as refusal:
            status, *values = refusal.args
            return self.send(
                status, b"{}", dict(zip(["X-Error-Code", "X-Repo-Commit"], values, strict=False))
            )
        if not isinstance(answer, tuple):
            return self.send(200, json.dumps(answer).encode(), {"Content-Type": "application/json"})
        data, headers = answer
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, end = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
            headers["Content-Range"] = f"bytes {start}-{end}/{len(data)}"
            return self.send(206, data[start : end + 1], headers)
        return self.send(200, data, headers)

    do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = serve

    def send(self, status, data, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
