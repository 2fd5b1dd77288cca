"""A server on loopback that speaks each format as its documentation describes, and can fail."""

import json
import re
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
import toys

NAMES = ["upset", "happy"]  # not in alphabetical order, so that a careless sort shows


class Reply(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


HANG, DIE = "hang", "die"


def ranked(names, row):
    pairs = [{"label": name, "score": score} for name, score in zip(names, row, strict=True)]
    return sorted(pairs, key=lambda pair: -pair["score"])


def completion(top, content="?"):
    listed = [{"token": token, "logprob": value} for token, value in top.items()]
    logprobs = {"content": [{"token": content, "top_logprobs": listed}]}
    return {"choices": [{"message": {"content": content}, "logprobs": logprobs}]}


def texts_in(path, body):
    if path == "/predict":
        inputs = body["inputs"]
        flat = all(isinstance(each, str) for each in inputs)  # TEI reads that as one pair
        return [" ".join(each) for each in ([inputs] if flat else inputs)]
    if path.startswith("/hf-inference"):
        inputs = body["inputs"]
        return [inputs if isinstance(inputs, str) else (inputs["text"], inputs["text_pair"])]
    if path.endswith("/infer"):
        (tensor,) = body["inputs"]
        assert (tensor["name"], tensor["shape"]) == ("TEXT", [len(tensor["data"]), 1])
        return tensor["data"]
    if path.endswith("/completions"):
        return [body["messages"][0]["content"]]
    if path == "/invocations":
        return body["inputs"] if "inputs" in body else body["dataframe_split"]["data"]
    return next(iter(body.values()))


def answer(path, body, texts):
    scores = toys.sentiment(texts)
    if path == "/predict":
        if not all(texts):
            return Reply({"error": "`inputs` cannot be empty"}, 400)
        rows = toys.logits(texts) if body.get("raw_scores") else scores
        return [ranked(NAMES, row) for row in rows.tolist()]
    if path.startswith("/hf-inference"):
        return [ranked(NAMES, scores[0].tolist())[: body["parameters"].get("top_k", 1)]]
    if path.endswith("/infer"):
        top = {"name": "top", "datatype": "INT64", "shape": [len(texts)]}
        rows = {"name": "out", "datatype": "FP64", "shape": list(scores.shape)}
        top["data"], rows["data"] = scores.argmax(1).tolist(), scores.ravel().tolist()
        return {"outputs": [top, rows]}
    if path.endswith("/completions"):
        upset, happy = np.log(np.maximum(scores[0], 1e-30) * 0.4).tolist()
        top = {"Happy": happy, " happy": happy, "up": upset, "Upset": upset, "The": -2.0}
        return completion(top, f"{NAMES[scores[0].argmax()].title()}.")
    return {"predictions" if path == "/invocations" else "scores": scores.tolist()}


METADATA = {
    "/info": {
        "model_type": {"classifier": {"id2label": dict(enumerate(NAMES))}},
        "max_client_batch_size": 8,
    },
    "/v2/models/toy": {"inputs": [{"name": "TEXT", "datatype": "BYTES", "shape": [-1, 1]}]},
    "/v1/models": {"data": [{"id": "toy"}]},
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.standin.connections.append(self.connection)

    def do_GET(self):
        found = self.server.standin.metadata.get(self.path)
        self.send(Reply({}, 404) if found is None else found)

    def do_POST(self):
        standin, path = self.server.standin, re.sub(r"\?.*", "", self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "{}")
        if standin.app is not None:
            with standin.lock:
                standin.requests.append((self.path, self.headers, body))
                return self.send(standin.app(body, self.path))
        texts = texts_in(path, body)
        with standin.lock:
            standin.requests.append((self.path, self.headers, body))
            standin.tally += len(texts)
            reply = standin.override(len(standin.requests), texts)
        if reply in (HANG, DIE):
            self.close_connection = True
            return standin.stop() if reply == DIE else standin.stopped.wait(30)
        return self.send(answer(path, body, texts) if reply is None else reply)

    def send(self, reply):
        body, status, headers = reply if isinstance(reply, Reply) else Reply(reply)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in (*headers, ("Content-Length", len(content))):
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class StandIn:
    """`override(request number, texts)` may return a reply, HANG or DIE in place of the answer.

    `app(body, path)` replaces the whole server.
    """

    def __init__(self):
        self.override = lambda number, texts: None
        self.app = None
        self.metadata = dict(METADATA)
        self.requests, self.connections, self.tally, self.port = [], [], 0, 0
        self.lock = threading.Lock()
        self.start()

    def start(self):
        self.stopped = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._server.standin, self.port = self, self._server.server_port
        self._server.handle_error = lambda *_: None  # clients that hang up are part of the tests
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.socket.close()
        self.stopped.set()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
