"""The cases of http.bats. The argument names one, which starts in an empty project."""

import base64
import fcntl
import hashlib
import hmac
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import jsonschema

from http_client import BOXES, LIMIT, OPERATIONS, SPEC, Client, Server, equal, sentvibe, wait_until

BOX = BOXES + "/default"
RUN = "/api/sandbox/run"
FORCE = {"force": True, "reason": "a test"}
MIB = 1 << 20


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def configure(**settings):
    write(".sentvibe/config.json", json.dumps(settings))


def edit(script, sandbox="default"):
    sentvibe("-s", sandbox, "run", "--no-gate", "--", "sh", "-ec", script)


def sandboxes():
    return [box["name"] for box in json.loads(sentvibe("list", "--json"))["sandboxes"]]


def snippets(agent):
    add = {"language": "sh", "code": "read a b; echo $((a + b))"}
    cases = [{"id": "t1", "input": "1 2\n", "expected": "3"}, {"id": "t2", "input": "2 2\n", "expected": "5"}]
    write(".sentvibe/exercises/sum.json", json.dumps(cases))
    write(".sentvibe/outside.json", json.dumps(cases))
    os.symlink("../outside.json", ".sentvibe/exercises/link.json")
    assert any(item["name"] == "sh" and item["installed"] for item in agent.get("/api/sandbox/languages")["languages"])
    equal(agent.post(RUN, {**add, "input": "20 22\n"})["output"], "42\n")
    equal(agent.post(RUN, {**add, "exerciseId": "sum"})["output"], "3\n")
    agent.post(RUN, {**add, "language": "cobol"}, 400)
    for source in {"exerciseId": "sum"}, {"cases": cases}:
        equal(agent.post("/api/sandbox/validate", {**add, **source})["score"], 50)
    for name, status in ("../outside", 400), ("..", 400), ("", 400), ("link", 404), ("none", 404):
        agent.post("/api/sandbox/validate", {**add, "exerciseId": name}, status)
    agent.post("/api/sandbox/validate", add, 400)


def talk(agent):
    """Nothing here may make a sandbox."""
    for tail in "", "/diff", "/journal", "/submissions":
        agent.get(BOX + tail, 404)
    agent.post(BOX + "/submit", expect=404)
    agent.get(BOXES + "/-x", 400)
    agent.post(BOX + "/code", {"code": "x", "path": "../x"}, 400)
    equal(agent.post(BOX + "/messages", {"text": "Please review my code"})["action"], "guidance")
    equal(agent.post(BOX + "/messages", {"text": "hello"})["action"], "clarify")
    equal(agent.post(BOX + "/code", {"language": "sh", "code": "echo hi"})["output"], "hi\n")
    equal(sandboxes(), [])


def decide(agent, reviewer):
    def standing():
        box, = reviewer.get(BOXES)["sandboxes"]
        return box["waiting"], box["rejected"], box["verdict"]["current"]

    first = agent.post(BOX + "/code", {"language": "text", "code": "one\n", "path": "a.md", "intent": "add notes"})
    equal((first["outcome"], standing()), ("held", (True, False, True)))
    second = agent.post(BOX + "/code", {"code": "two\n", "path": "b.md"})["candidate"]
    equal(agent.post(BOX + "/messages", {"text": "Please review my code"})["review"]["candidate"], second)
    for action, more in ("promote", {}), ("promote", {"paths": ["b.md"]}), ("reject", {"reason": "no"}), ("review", {}):
        reviewer.post(f"{BOX}/{action}", {"candidate": first["candidate"], **more}, "stale")
    reviewer.get(BOX + "/diff", "stale", candidate=first["candidate"])
    equal(reviewer.get(BOX + "/diff", candidate=second)["total"], 2)
    for slip in {"path": "a.md"}, {"paths": []}, {"paths": [""]}, {"paths": "a.md"}, {"force": True}, {"candidate": ""}:
        reviewer.post(BOX + "/promote", {"candidate": second, **slip}, 400)
    reviewer.post(BOX + "/promote", {}, 400)
    equal(os.listdir(), [".sentvibe"])

    equal(reviewer.post(BOX + "/reject", {"candidate": second, "reason": "too terse"})["candidate"], second)
    equal(standing(), (False, True, True))
    again = agent.post(BOX + "/submit", {"askReview": True, "reason": "unsure"})
    assert "too terse" in json.dumps(again["findings"]) and "unsure" in json.dumps(again["signals"]), again

    part = reviewer.post(BOX + "/review", {"candidate": second, "paths": ["b.md"]})
    equal(([change["path"] for change in part["changes"]], part["promoted"]), (["b.md"], False))
    assert reviewer.post(BOX + "/promote", {"candidate": second, "paths": ["a.md"]})["promoted"]
    equal((Path("a.md").read_text(), Path("b.md").exists()), ("one\n", False))
    assert reviewer.post(BOX + "/promote", {"candidate": part["candidate"], "paths": part["changes"]})["promoted"]

    last = {"promotion": reviewer.get(BOX)["undoable"]["promotion"]}
    assert reviewer.post(BOX + "/undo", last)["pending"]
    reviewer.post(BOX + "/undo", last, "stale")
    equal((Path("a.md").exists(), Path("b.md").exists()), (True, False))
    write("b.md", "a person's\n")
    reviewer.post(BOX + "/promote", {"candidate": reviewer.get(BOX)["candidate"], **FORCE}, "conflict")
    equal(Path("b.md").read_text(), "a person's\n")

    broken = {"candidate": agent.post(BOXES + "/low/code", {"code": "{", "path": "c.json"})["candidate"]}
    reviewer.post(BOXES + "/low/promote", broken, "refused")
    assert reviewer.post(BOXES + "/low/promote", {**broken, **FORCE})["promoted"]


def follow(client, route, key, cursor, **query):
    items = []
    while True:
        page = client.get(route, **query)
        items += page[key]
        if page["next"] is None:
            return items
        query[cursor] = page["next"]


def look_back(agent):
    records = [json.loads(line) for line in sentvibe("log", "--json").splitlines()]
    equal(follow(agent, BOX + "/journal", "records", "since", limit=11), records)
    equal(follow(agent, BOX + "/journal", "records", "before", limit=11, order="newest"), records[::-1])
    chosen = agent.get(BOX + "/journal", path="a.md", op=["create", "verdict"], brief="true")["records"]
    equal((chosen[0]["path"], {record["op"] for record in chosen}), ("a.md", {"create", "verdict"}))
    assert not any("checks" in record for record in chosen)
    equal(agent.get(BOX + "/file", path="a.md", at=chosen[0]["seq"])["contents"], "one\n")
    agent.get(BOX + "/file", 404, path="b.md", at=chosen[0]["seq"])
    for query in {"op": "wrote"}, {"limit": 0}, {"order": "up"}, {"pathHex": "6100"}, {"path": "a\0"}:
        agent.get(BOX + "/journal", 400, **query)

    whole = agent.get(BOX + "/submissions", full="true")["submissions"]
    equal((whole[0]["intent"], whole[0]["changes"][0]["path"]), ("add notes", "a.md"))
    newest = follow(agent, BOX + "/submissions", "submissions", "offset", limit=3, order="newest")
    equal([item["number"] for item in newest], list(range(len(whole), 0, -1)))
    equal(agent.get(BOX + "/submissions", order="newest", offset=1000)["submissions"], [])


def tour():
    for schema in SPEC["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    configure(autoPromote=False)
    with Server() as server:
        agent, reviewer = server.client(), server.reviewer
        roles = {(route["method"], route["path"]): route["role"] for route in reviewer.get("/api/v1/token")["routes"]}
        equal(roles, {key: operation["x-role"] for key, operation in OPERATIONS.items()})
        for (method, path), role in roles.items():
            path = path.replace("{name}", "default")
            server.nobody.send(method, path).expect(200 if role == "none" else 401)
            reviewer.send(method, path, headers={"Host": "example.org"}).expect(403)
            if role == "reviewer":
                agent.send(method, path, {}).expect(403)
        snippets(agent)
        talk(agent)
        decide(agent, reviewer)
        look_back(agent)
        equal({(key, fine) for key in OPERATIONS for fine in (True, False)} - server.seen, set())


def door():
    with Server() as server:
        client, start = server.reviewer, server.descriptors()
        listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()
                     if line.split()[3] == "0A" and line.split()[1].endswith(f":{server.port:04X}")]
        equal(listening, [f"{socket.htonl(0x7f000001):08X}:{server.port:04X}"])
        for host in "localhost.example.org", "127.0.0.1:1@example.org", "127.0.0.10", "":
            client.get(BOXES, 403, {"Host": host})
            client.get("/", 403, {"Host": host})
        for origin in "null", "http://example.org", "http://127.0.0.1:1", f"https://127.0.0.1:{server.port}":
            client.get(BOXES, 403, {"Origin": origin})
        client.get(BOXES, 200, {"Origin": server.started["url"]})
        client.get(BOXES, 200, {"Host": "localhost:9000", "Origin": "http://localhost:9000"})
        for path in "/api", BOX + "/diff/more", "/../etc/passwd", "/%ff":
            client.get(path, 404)
        for method, path, allowed in ("GET", RUN, "POST"), ("DELETE", BOX, "GET, HEAD"), ("POST", "/", "GET, HEAD"):
            request = client.send(method, path)
            request.expect(405)
            equal(request.headers["Allow"], allowed)

        good = b'{"language": "sh", "code": "echo \\\\u0000"}'
        for headers in {"Content-Type": "text/plain"}, {"Content-Encoding": "gzip"}:
            client.post(RUN, good, 415, headers)
        for bad in (b"{", b"[]", good + b"x", good + b"\0", b"[" * 100000, b'{"language": "sh", "code": 1}',
                    b'{"language": "sh", "code": "\xff"}', b'{"language": "sh", "code": "a\\u0000b"}'):
            client.post(RUN, bad, 400)
        full = good.ljust(4 * MIB)
        assert client.post(RUN, iter([full[:9], full[9:]]))["success"]
        client.post(RUN, full + b" ", 413)
        client.post(RUN, iter([full, b" "]), 413)
        client.post(RUN, b"", 413, {"Content-Length": str(1 << 40)})
        client.post(BOX + "/messages", {"text": "x" * 65536})
        client.post(BOX + "/messages", {"text": "x" * 65537}, 400)

        page = server.connect()
        page.request("GET", "/")
        response = page.getresponse()
        equal((response.status, response.read()[:15].lower()), (200, b"<!doctype html>"))
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        page.close()
        wait_until(lambda: server.descriptors() <= start)

        taken = subprocess.run(["sentvibe", "serve", "--port", str(server.port)], capture_output=True, timeout=LIMIT)
        assert taken.returncode == 2 and b"--port" in taken.stderr, taken

    # Strangers that would never time out give way, and requests that have a place do not.
    with Server("--timeout", "3600") as server:
        body = b'{"language": "sh", "code": "echo late"}'
        late = server.client().send("POST", RUN, body[:1], {"Content-Length": str(len(body))})
        server.health()
        strangers = []
        for start in [b"", b"GET / HT", b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n"] * 200:
            strangers.append(socket.create_connection(("127.0.0.1", server.port), LIMIT))
            strangers[-1].sendall(start)
        server.reviewer.get(BOXES)
        late.connection.sock.sendall(body[1:])
        equal((late.expect()["output"], strangers[0].recv(1)), ("late\n", b""))
        for connection in strangers:
            connection.close()

    # Idle connections end, while one that waits for its answer stays.
    with Server("--timeout", "1") as server:
        slow = server.reviewer.send("POST", RUN, {"language": "sh", "code": "sleep 2; echo late"})
        idle = [server.reviewer.send("POST", RUN, b"{", {"Content-Length": "9"}).connection.sock]
        idle += [socket.create_connection(("127.0.0.1", server.port), LIMIT) for _ in range(5)]
        equal(server.health()["status"], "ok")
        equal(slow.expect()["output"], "late\n")
        equal({connection.recv(1) for connection in idle}, {b""})


def sign(claims, key, algorithm="HS256", digest=hashlib.sha256):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    text = ".".join(encode(json.dumps(part).encode()) for part in ({"alg": algorithm, "typ": "JWT"}, claims))
    return text + "." + (encode(hmac.new(key, text.encode(), digest).digest()) if digest else "")


def tokens():
    with Server() as server:
        agent = server.client("-s", "mine", "--ttl", "600")
        secret, = Path(os.environ["SENTVIBE_STATE_DIR"]).glob("projects/*/token-secret.json*")
        key = bytes.fromhex(json.loads(secret.read_text())["key"])
        claims = json.loads(base64.urlsafe_b64decode(agent.token.split(".")[1] + "=="))
        equal((secret.stat().st_mode & 0o777, round((claims["exp"] - claims["iat"]) / 10)), (0o600, 60))
        Client(server, sign(claims, key)).get(BOXES)
        for token in (sign({**claims, "exp": int(time.time()) - 1}, key), sign({**claims, "exp": None}, key),
                      sign({**claims, "aud": "another"}, key), sign({**claims, "role": "root"}, key),
                      sign(claims, b"k" * 32), sign(claims, key, "none", None), sign(claims, key, "none"),
                      sign(claims, key, "HS512", hashlib.sha512), agent.token[:-2], "x", ".."):
            Client(server, token).get(BOXES, 401)

        edit(f"! cat {secret} 2>/dev/null", "other")
        agent.post(BOXES + "/mine/code", {"code": "mine\n", "path": "mine.md"})
        equal([box["name"] for box in agent.get(BOXES)["sandboxes"]], ["mine"])
        equal([box["name"] for box in follow(server.reviewer, BOXES, "sandboxes", "offset", limit=1)], sandboxes())
        agent.get(BOXES + "/other/journal", 403)
        agent.post(BOXES + "/third/code", {"code": "x", "path": "x"}, 403)

        with Server() as second:
            Client(second, agent.token).get(BOXES)
            Client(second, server.reviewer.token).get(BOXES, 401)
        secret.chmod(0o644)
        agent.get(BOXES, 500)
        sentvibe("token", "--revoke")
        agent.get(BOXES, 401)
        server.reviewer.get(BOXES, 401)
        equal(server.client(role="reviewer").get("/api/v1/token")["role"], "reviewer")


def ungated():
    configure(checks={"unit": "true"})
    with Server() as server:
        agent = server.client("-s", "default")
        run = subprocess.Popen(["sentvibe", "run", "--no-gate", "--", "sh", "-c", "echo Hi. >a.md; echo; cat"],
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        try:
            run.stdout.readline()
            for route, body in ("/submit", None), ("/code", {"path": "b.md", "code": "Ho.\n"}):
                assert "--no-gate" in (agent.post(BOX + route, body)["reason"] or "")
            steps = agent.post(BOX + "/messages", {"text": "Write a function"})["guidance"]["howToSubmit"]
            assert "--no-gate" in steps[2], steps
            late = agent.send("POST", BOX + "/submit", b"{", {"Content-Length": "2"})
            agent.get(BOX)
        finally:
            run.communicate(timeout=LIMIT)
        late.connection.sock.sendall(b"}")
        equal((late.expect()["outcome"], os.listdir()), ("held", [".sentvibe"]))
        assert agent.post(BOX + "/submit")["promoted"]


def home():
    os.environ["HOME"] = os.getcwd()
    write(".ssh/id", "hush\n")
    with Server() as server:
        agent = server.client()
        for path in ".ssh/id", ".ssh/authorized_keys":
            agent.post(BOX + "/code", {"path": path, "code": "x"}, 403)
        equal(agent.get(BOX + "/diff")["total"], 0)


def installed():
    """A snippet sees its runtime's packages, and a project may lie among them."""
    prefix = Path.cwd().parent / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    packages, = prefix.glob("lib/*/site-packages")
    os.environ.update(VIRTUAL_ENV=str(prefix), PATH=f"{prefix}/bin:{os.environ['PATH']}")
    write(packages / "project/.sentvibe/config.json", "{}")
    code = f"import glob; print([path[{len(str(packages))}:] for path in glob.glob('{packages}/*/.s*')])"
    write(packages / "other/.shown", "")
    with Server("-C", packages / "project") as server:
        for route in RUN, BOX + "/code":
            answer = server.client("-C", packages / "project").post(route, {"language": "python", "code": code})
            equal(answer["output"], "['/other/.shown']\n")


def hooks():
    here = Path.home()
    write(here / ".config/sentvibe/config.json",
          json.dumps({"reviewer": "cat >~/asked; cat ~/answer", "onVerdict": "cat >~/draft; mv ~/draft ~/told"}))
    configure(checks={"unit": "true"})

    def told():
        wait_until((here / "told").exists)
        verdict = json.loads((here / "told").read_text())
        (here / "told").unlink()
        return verdict["how"], verdict["outcome"], verdict["sandbox"]

    with Server() as server:
        agent = server.client()
        write(here / "answer", '{"intent": "review_code", "confidence": 0.9, "findings": [{"message": "Untrue"}]}')
        edit("echo Hi. >a.md")
        answer = agent.post(BOX + "/messages", {"text": "Qu'en penses-tu ?"})
        equal((answer["detectedBy"], answer["review"]["decidedBy"]), ("reviewer", "reviewer-objection"))
        equal(told(), ("score", "held", "default"))
        write(here / "answer", '{"findings": []}')
        answer = agent.post(BOX + "/messages", {"text": "hello"})
        equal((answer["detectedBy"], json.loads((here / "asked").read_text())["message"]), ("rules", "hello"))
        assert "reviewer command" in answer["notices"][0], answer
        assert agent.post(BOX + "/code", {"path": "a.md", "code": "Hello.\n"})["promoted"]
        equal(told(), ("submit", "promoted", "default"))


def lines_of(file):
    return [(line["kind"], line["old"], line["new"], line["text"]) for hunk in file["hunks"] for line in hunk["lines"]]


def diffs():
    write("long.txt", "".join(f"{n}\n" for n in range(1, 31)))
    write("moved.txt", "moved\n")
    write("retyped", "-- a\n")
    write(".env", "hush\n")
    write("key.pem", "hush hush\n")
    os.link("key.pem", "alias")
    configure(denyRead=[".env", "*.pem"])
    edit(r"""sed -i '2s/.*/two/; 29d' long.txt; mv moved.txt there.txt; ln -sf target retyped; mkdir empty
             printf 'caf\351' >"$(printf 'n\377')"; printf 'a\0b' >blob; rm .env alias""")
    with Server() as server:
        agent, reviewer = server.client(), server.reviewer
        status = reviewer.get(BOX)
        listed = follow(reviewer, BOX + "/diff", "files", "offset", limit=3, candidate=status["candidate"])
        equal([file["path"] for file in listed], [change["path"] for change in status["changes"]])
        files = {file["path"]: file for file in listed}
        long = lines_of(files["long.txt"])
        equal([line for line in long if line[0] != "context"],
              [("removed", 2, None, "2"), ("added", None, 2, "two"), ("removed", 29, None, "29")])
        equal((long[-1], len(files["long.txt"]["hunks"])), (("context", 30, 29, "30"), 2))
        pieces, offset = [], 0
        while offset is not None:
            file, = agent.get(BOX + "/diff", path="long.txt", lineLimit=4, lineOffset=offset)["files"]
            pieces, offset = pieces + lines_of(file), file["nextLine"]
        equal(pieces, long)
        equal(lines_of(files["retyped"]), [("removed", 1, None, "-- a"), ("added", None, 1, "target")])
        equal((files["there.txt"]["from"], files["there.txt"]["before"]["size"]), ("moved.txt", 6))
        equal((files["blob"]["binary"], files["empty"]["after"]["type"]), (True, "directory"))
        odd, = agent.get(BOX + "/diff", pathHex="6eff")["files"]
        line, = odd["hunks"][0]["lines"]
        equal((odd["pathHex"], line["textHex"], line["noNewline"]), ("6eff", "636166e9", True))
        equal(agent.get(BOX + "/file", pathHex="6eff")["contentsHex"], "636166e9")
        assert not any("hunks" in file for file in agent.get(BOX + "/diff", hunks="false")["files"])

        seen = agent.get(BOX + "/diff")
        equal([file["path"] for file in seen["files"] if file["hidden"]], [".env", "alias"])
        assert "hush" in json.dumps(listed)
        assert "hush" not in json.dumps([seen, agent.post(BOX + "/review"), agent.get(BOX + "/journal")])
        agent.post(BOX + "/code", {"code": "x", "path": "key.pem"}, 403)
        reviewer.post(BOX + "/promote", {"candidate": status["candidate"], "paths": [odd, "alias"], **FORCE})
        equal(Path(os.fsdecode(b"n\xff")).read_bytes(), b"caf\xe9")
        for name in ".env", "alias":
            assert "hush" in reviewer.get(BOX + "/file", path=name, at=0)["contents"]
            agent.get(BOX + "/file", 403, path=name, at=0)
        write(".sentvibe/config.json", "{")
        agent.get(BOX + "/diff", 400)


def queues():
    write("code.sh", "echo one\n")
    configure(checks={"unit": "sleep 600"})
    edit("echo 'echo two' >code.sh")
    with Server() as server:
        agent = server.client()
        doomed = agent.send("POST", RUN, {"language": "sh", "code": "sleep 600"})
        wait_until(server.workers)
        os.kill(server.workers()[0], signal.SIGKILL)
        doomed.expect(500)

        waiting = [agent.send("POST", BOX + "/submit") for _ in range(18)]
        wait_until(lambda: server.health()["queued"] == 17)
        refused = agent.send("POST", BOX + "/submit")
        refused.expect(429)
        equal(refused.headers["Retry-After"], "1")
        equal(len(agent.get(BOX + "/diff")["files"]), 1)
        assert agent.post(RUN, {"language": "sh", "code": "true"})["success"]
        server.reviewer.post(BOX + "/reject", {"reason": "slow"})
        server.process.terminate()
        for request in waiting:
            request.expect(503)
        equal(server.process.wait(LIMIT), 0)
    equal(Path("code.sh").read_text(), "echo one\n")


def promotion():
    """The promotion is made to wait for the project's lock, so that the signals surely meet it."""
    configure(autoPromote=False)
    edit("mkdir notes; for n in $(seq 100); do echo $n >notes/$n.md; done")
    with Server() as server:
        candidate = server.reviewer.post(BOX + "/review")["candidate"]
        state, = Path(os.environ["SENTVIBE_STATE_DIR"]).glob("projects/*")
        (state / "promotion").mkdir(exist_ok=True)
        lock = os.open(state / "promotion/lock", os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(lock, fcntl.LOCK_EX)
        request = server.reviewer.send("POST", BOX + "/promote", {"candidate": candidate, **FORCE})
        wait_until(server.workers)
        worker, = server.workers()
        wait_until(lambda: any("->" in line and str(worker) in line.split()
                               for line in Path("/proc/locks").read_text().splitlines()))
        request.connection.close()
        server.process.terminate()
        wait_until(lambda: server.health()["status"] == "stopping")
        server.reviewer.get(BOX, 503)
        handle = os.pidfd_open(worker)
        os.close(lock)
        while server.process.poll() is None:
            try:
                signal.pidfd_send_signal(handle, signal.SIGTERM)
            except ProcessLookupError:
                break
            time.sleep(0.001)
        equal(server.process.wait(LIMIT), 0)
    equal(len(os.listdir("notes")), 100)
    record = json.loads(sentvibe("log", "--json", "--op", "promote"))
    equal((record["candidate"], record.get("recovered", False)), (candidate, False))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
