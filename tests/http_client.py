"""Starts `sentvibe serve`, and holds each of its answers against docs/openapi.yaml."""

import http.client
import json
import os
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode

import jsonschema
import yaml

LIMIT = int(os.environ.get("SENTVIBE_TEST_TIME_LIMIT", "90"))
SPEC = yaml.load((Path(__file__).parent.parent / "docs/openapi.yaml").read_text(),
                 getattr(yaml, "CSafeLoader", yaml.SafeLoader))
OPERATIONS = {(method.upper(), path): operation for path, item in SPEC["paths"].items()
              for method, operation in item.items() if method != "parameters"}
BOXES = "/api/v1/sandboxes"
CODES = {400: {"invalid"}, 401: {"unauthorized"}, 403: {"forbidden"}, 404: {"not-found"}, 405: {"wrong-method"},
         409: {"refused", "conflict", "stale"}, 413: {"too-large"}, 415: {"wrong-type"}, 429: {"busy"},
         500: {"failed"}, 503: {"stopping"}}


def equal(got, wanted):
    assert got == wanted, f"got {got!r:.2000}, wanted {wanted!r:.2000}"


def wait_until(condition):
    deadline = time.monotonic() + LIMIT
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def sentvibe(*arguments):
    return subprocess.run(["sentvibe", *arguments], check=True, stdout=subprocess.PIPE, timeout=LIMIT).stdout.decode()


def conform(part, document):
    """`part` is a request body or a response of the specification."""
    schema = {**part["content"]["application/json"]["schema"], "components": SPEC["components"]}
    jsonschema.Draft202012Validator(schema).validate(document)


def find_operation(method, path):
    key = (method, re.sub(rf"^{BOXES}/[^/]+", BOXES + "/{name}", path))
    return key if key in OPERATIONS else None


def parameter_names(operation):
    return {item.get("name") or item["$ref"].rpartition("/")[2] for item in operation.get("parameters", [])}


class Server:
    def __init__(self, *options):
        self.process = subprocess.Popen(["sentvibe", "serve", "--json", *options], stdout=subprocess.PIPE)
        self.started = json.loads(self.process.stdout.readline())
        self.port = self.started["port"]
        self.seen = set()
        self.reviewer = Client(self, self.started["link"].partition("/#token=")[2])
        self.nobody = Client(self, None)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.process.terminate()
        try:
            status = self.process.wait(LIMIT)
        finally:
            self.process.kill()
        assert kind or status == 0, f"the server ended with {status}"

    def client(self, *options, role="agent"):
        return Client(self, sentvibe("token", "--role", role, *options).strip())

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=LIMIT)

    def health(self):
        return self.nobody.get("/api/sandbox/status")

    def workers(self):
        pid = self.process.pid
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def resident_kib(self):
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])


class Pending:
    """A request that has been sent."""

    def __init__(self, server, connection, method, path, body, query):
        self.server, self.connection, self.body, self.query = server, connection, body, query
        self.key = find_operation(method, path)
        self.status = self.headers = None

    def read(self):
        response = self.connection.getresponse()
        document = json.loads(response.read())
        self.status, self.headers = response.status, response.headers
        equal(self.headers["Content-Type"], "application/json; charset=utf-8")
        equal((self.headers["Cache-Control"], self.headers["X-Content-Type-Options"]), ("no-store", "nosniff"))
        self.server.seen.add((self.key, self.status == 200))
        if self.status != 200:
            conform(SPEC["components"]["responses"]["Error"], document)
            assert document["error"]["code"] in CODES[self.status], document
            return document
        operation = OPERATIONS[self.key]
        conform(operation["responses"]["200"], document)
        assert set(self.query) <= parameter_names(operation), self.query
        if isinstance(self.body, dict):
            conform(operation["requestBody"], self.body)
        return document

    def expect(self, wanted=200):
        """`wanted` is a status, or an error's code."""
        document = self.read()
        self.connection.close()
        got = document.get("error", {}).get("code") if isinstance(wanted, str) and self.status != 200 else self.status
        assert got == wanted, f"{self.key} gave {self.status}, wanted {wanted}: {document!r:.2000}"
        return document


class Client:
    def __init__(self, server, token):
        self.server, self.token = server, token

    def send(self, method, route, body=None, headers=None, connection=None, **query):
        """A dictionary goes as JSON, bytes as they are, and an iterator in chunks."""
        connection = connection or self.server.connect()
        fields = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if body is not None:
            fields["Content-Type"] = "application/json"
        connection.request(method, route + ("?" + urlencode(query, True) if query else ""),
                           json.dumps(body) if isinstance(body, dict) else body, {**fields, **(headers or {})})
        return Pending(self.server, connection, method, route, body, query)

    def get(self, route, expect=200, headers=None, **query):
        return self.send("GET", route, None, headers, **query).expect(expect)

    def post(self, route, body=None, expect=200, headers=None):
        return self.send("POST", route, body, headers).expect(expect)
