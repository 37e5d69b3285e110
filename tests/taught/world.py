"""A teacher's encoder that knows more words than the training rows have, and a server that writes."""

import json
import random
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from datasets import Dataset

WORDS = {
    "food": ["bread", "soup", "cake", "cheese", "salad", "pasta", "rice", "stew", "pie", "toast"],
    "travel": ["train", "ferry", "hotel", "flight", "ticket", "station", "luggage", "taxi", "cruise", "tram"],
}
_FILLERS = [
    "old",
    "new",
    "late",
    "early",
    "small",
    "large",
    "cheap",
    "plain",
    "quiet",
    "busy",
    "warm",
    "cold",
]


def knowing(texts):
    vectors = np.zeros((len(texts), 66))
    for row, text in enumerate(texts):
        for word in text.lower().split():
            vectors[row, 2 + zlib.crc32(word.encode()) % 64] += 1
            vectors[row, :2] += [3 * (word in (label, *own)) for label, own in WORDS.items()]
    return vectors


def sentence(label, rng, words=slice(None)):
    return "the {} {} {} was {}".format(
        *rng.sample(_FILLERS, 2), rng.choice(WORDS[label][words]), rng.choice(_FILLERS)
    )


def labelled(count, seed=0, words=slice(None)):
    rng, labels = random.Random(seed), [list(WORDS)[at % 2] for at in range(count)]
    return Dataset.from_dict({"text": [sentence(label, rng, words) for label in labels], "label": labels})


def true_label(text):
    return next(label for label, own in WORDS.items() if set(own) & set(text.split()))


@contextmanager
def endpoint(answer):
    """``answer(request)`` gives a text, a (text, finish reason) pair, or an HTTP status."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append({**request, "path": self.path, "headers": str(self.headers)})
            found = answer(requests[-1])
            text, reason = found if isinstance(found, tuple) else (found, "stop")
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": reason}
            refusal = {"error": {"message": f"Bad key: {self.headers['Authorization']}"}}
            body = json.dumps(refusal if isinstance(found, int) else {"choices": [choice]}).encode()
            self.send_response(found if isinstance(found, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
