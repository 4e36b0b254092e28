"""An OpenAI-compatible server on loopback that decodes the frame it is sent and plays Pacman from it.

`python -m tests.agents.endpoint` serves until interrupted, for trying `gbscript eval` and `vf-eval` by hand.
"""

import base64
import io
import json
import runpy
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from PIL import Image

PLAYER = Path(__file__).parents[2] / "examples/pacman/player.py"


def frames_in(request):
    parts = [
        part for message in request["messages"] if isinstance(message["content"], list) for part in message["content"]
    ]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [url.removeprefix("data:image/png;base64,") for url in urls]


def decoded(frame):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(frame))).convert("RGB"))


def completion(text, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": text, **fields}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    body = {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "pixels",
        "choices": [choice],
        "usage": usage,
    }
    return 200, body


def refusal(status, message="try later", **fields):
    return status, {"error": {"message": message, **fields}}


class Endpoint(ThreadingHTTPServer):
    """`faults(n)` may give the n-th request's (status, body), or seconds to stall, in place of a move."""

    def __init__(self, faults=lambda number: None, headers=(("Retry-After-Ms", "5"),)):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.faults, self.headers = faults, dict(headers)
        self.reply = runpy.run_path(str(PLAYER))["reply"]
        self.requests = []
        self.keys, self.paths = set(), set()
        self.counting = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.counting:
            self.server.requests.append(request)
            fault = self.server.faults(len(self.server.requests) - 1)
        self.server.keys.add(self.headers["Authorization"])
        self.server.paths.add(self.path)
        if isinstance(fault, float):
            time.sleep(fault)
            return
        status, body = fault or completion(self.server.reply(decoded(frames_in(request)[-1])))
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = Endpoint()
    print(server.url, flush=True)
    server.serve_forever()
