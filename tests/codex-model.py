"""A scripted model for Codex, speaking the Responses API on loopback.

Usage: codex-model.py PORT SCRIPT REQUESTS COMMAND...

Serves while COMMAND runs, and exits as it does. SCRIPT is a JSON list of turns, one a request:

    {"run": "ls", ...}                   a call of exec_command; other keys are further arguments
    {"call": NAME, "arguments": {...}}   a call of any function; an MCP tool also has a "namespace"
    {"say": "Done."}                     a message, which hands control back to the user
    {"tokens": {...}}                    the answer to a login's refresh, which is asked for at /token

The body of each request is appended to REQUESTS as one line of JSON. The call of turn N, counted
from 0, has the id "call-N", by which a test finds its output there. A request that the script does
not foresee, or a turn that is never asked for, makes the exit status 98.
"""

import http.server
import json
import subprocess
import sys
import threading

KEY = "dummy"
RESPONSES = "/v1/responses"
OFF_SCRIPT = 98


def make_item(number, turn):
    if "say" in turn:
        content = [{"type": "output_text", "text": turn["say"]}]
        return {"type": "message", "id": f"message-{number}", "role": "assistant", "content": content}
    if "run" in turn:
        # By default Codex reports back after ten seconds, even if the command is still running.
        arguments = {"yield_time_ms": 30000, "login": False, **turn}
        arguments["cmd"] = arguments.pop("run")
        turn = {"call": "exec_command", "arguments": arguments}
    namespace = {"namespace": turn["namespace"]} if "namespace" in turn else {}
    return {"type": "function_call", "call_id": f"call-{number}", "name": turn["call"],
            "arguments": json.dumps(turn["arguments"]), **namespace}


def make_stream(item):
    response = {"id": "response"}
    usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    events = [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def make_answer(number, turn):
    """The path at which the turn is due, and its content type and text."""
    if "tokens" in turn:
        return "/token", "application/json", json.dumps(turn["tokens"])
    return RESPONSES, "text/event-stream", make_stream(make_item(number, turn))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        print(json.dumps(json.loads(body)), file=self.server.requests, flush=True)
        answers = self.server.answers
        if not answers or answers[0][0] != self.path:
            return self.refuse(f"a request for {self.path} with {len(answers)} turns left")
        if self.path == RESPONSES and self.headers.get("Authorization") != f"Bearer {KEY}":
            return self.refuse("a request without the key")
        self.answer(200, *answers.pop(0)[1:])

    def refuse(self, fault):
        self.server.faults.append(fault)
        self.answer(400, "application/json", json.dumps({"error": {"message": fault}}))

    def answer(self, status, kind, text):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Standard error is the command's."""


def main(port, script, requests, *command):
    server = http.server.HTTPServer(("127.0.0.1", int(port)), Handler)
    server.faults = []
    with open(script, encoding="utf-8") as turns:
        server.answers = [make_answer(number, turn) for number, turn in enumerate(json.load(turns))]
    with open(requests, "a", encoding="utf-8") as server.requests:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        status = subprocess.call(command)
    if server.answers:
        server.faults.append(f"{len(server.answers)} turns left when the command ended with {status}")
    for fault in server.faults:
        print(f"codex-model.py: {fault}", file=sys.stderr)
    if server.faults:
        return OFF_SCRIPT
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 4 else __doc__)
