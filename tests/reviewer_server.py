"""A scripted OpenAI-compatible server on loopback, which lasts as long as one command.

usage: reviewer_server.py SCRIPT LOG COMMAND...

SCRIPT is a JSON list of replies, one for each request: {"content": TEXT, "finish": REASON},
{"status": N, "body": TEXT, "headers": {...}}, {"drop": true} or {"hang": true}. Each request is
appended to LOG. The command finds the server at $ENDPOINT.
"""

import http.server
import json
import os
import subprocess
import sys
import threading

script = json.loads(sys.argv[1])


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open(sys.argv[2], "a") as log:
            print(json.dumps({"path": self.path, "key": self.headers["Authorization"], **body}),
                  file=log)
        step = script.pop(0)
        if step.get("hang"):
            threading.Event().wait()
        if step.get("drop"):
            return
        choice = {"message": {"content": step.get("content")},
                  "finish_reason": step.get("finish", "stop")}
        reply = step.get("body", json.dumps({"choices": [choice]})).encode()
        self.send_response(step.get("status", 200))
        for name, value in {"Content-Length": len(reply), **step.get("headers", {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *args):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ["ENDPOINT"] = f"http://127.0.0.1:{server.server_port}/v1"
sys.exit(subprocess.run(sys.argv[3:]).returncode)
