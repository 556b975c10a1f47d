"""A scripted stand-in for the Anthropic Messages API.

Usage: scripted_model.py FOLDER COMMAND...

Serves while COMMAND runs with ANTHROPIC_BASE_URL set, and exits with its status.
FOLDER/script.json is a list of turns. Each request that offers tools plays the next:

    {"text": "..."}                    answer, and end the turn
    {"name": "Write", "input": {...}}  call a tool

When the script runs out the answer is "done". The messages of each such request, which are
what a model would have seen, are appended to FOLDER/requests.jsonl.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from uuid import uuid4

Json = dict[str, Any]

PATIENCE_SECONDS = 120
USAGE = {"input_tokens": 1000, "output_tokens": 100}


class Model(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.turns: Iterator[Json] = iter(json.loads((folder / "script.json").read_bytes()))
        self.record = folder / "requests.jsonl"
        self.lock = threading.Lock()

    def next_turn(self, request: Json) -> Json:
        # Side calls, such as for a title, offer no tools and must not use up the script.
        if not request.get("tools"):
            return {"text": "ok"}
        with self.lock, self.record.open("a") as record:
            print(json.dumps(request["messages"]), file=record)
            return next(self.turns, {"text": "done"})


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, *_: object) -> None:
        """Keeps standard error for the client."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            self.answer("application/json", json.dumps(USAGE))
            return
        events = stream(self.server.next_turn(request), request["model"])
        self.answer("text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))

    def answer(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())


def stream(turn: Json, model: str) -> Iterator[Json]:
    """The server-sent events that carry one turn."""
    block: Json
    if "text" in turn:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": turn["text"]}
        stop_reason = "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": turn["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn["input"])}
        stop_reason = "tool_use"
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": USAGE}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": USAGE}
    yield {"type": "message_stop"}


def main() -> int:
    folder, *command = sys.argv[1:]
    with Model(Path(folder)) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        env = {**os.environ, "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}"}
        return subprocess.run(command, env=env, timeout=PATIENCE_SECONDS, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
