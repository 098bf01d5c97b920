// Usage: node mcp-client.js SCENE, in a project that mcp.bats has made, with the official MCP
// clients on NODE_PATH. It starts `sentvibe mcp`, and fails at the first wrong answer.
"use strict";

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { setTimeout } = require("node:timers/promises");

const LIMIT = 16000;
const PATIENT = { timeout: 600000 };
const server = { command: "sentvibe", args: ["mcp"], env: process.env };
const identity = { name: "test", version: "1" };

async function connect() {
    const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
    const client = new Client(identity);
    await client.connect(new StdioClientTransport(server), PATIENT);
    return client;
}

function unpack(result, isError) {
    const { text } = result.content[0];
    assert.equal(result.isError, isError, text);
    assert.ok(Buffer.byteLength(text) <= LIMIT, `${Buffer.byteLength(text)} bytes`);
    assert.deepEqual(JSON.parse(text), result.structuredContent);
    return result.structuredContent;
}

async function call(client, name, args = {}, options = {}) {
    const request = { name, arguments: args };
    return unpack(await client.callTool(request, undefined, { ...PATIENT, ...options }), false);
}

async function refusal(client, name, args) {
    const result = await client.callTool({ name, arguments: args }, undefined, PATIENT);
    return unpack(result, true).error.message;
}

async function readAll(client, place) {
    const pages = [];
    for (let next = place; next; ) {
        const page = await call(client, "read_more", next);
        pages.push(page.value);
        next = page.next;
    }
    return pages;
}

function hasChild(pid) {
    return fs.readdirSync("/proc").some((name) => {
        try {
            return fs.readFileSync(`/proc/${name}/status`, "utf8").includes(`\nPPid:\t${pid}\n`);
        } catch {
            return false;
        }
    });
}

const scenes = {
    // A bad edit is held, and its mended form lands.
    async loop(client) {
        await client.ping();
        assert.match(client.getInstructions(), /submit/);
        const { tools } = await client.listTools();
        assert.equal(
            tools.map((tool) => tool.name).join(" "),
            "guidance status diff score submit history memory_search run_snippet " +
                "validate_snippet read_more",
        );
        const writers = tools.filter((tool) => !tool.annotations.readOnlyHint);
        assert.deepEqual(writers.map((tool) => tool.name), ["submit"]);
        assert.equal((await call(client, "guidance")).checks[0].command, "sh check.sh");
        assert.match(JSON.stringify(await call(client, "memory_search", { query: "--polite" })), /Be polite/);

        fs.writeFileSync("lib.sh", "greet() { echo bye; }\n");
        assert.equal((await call(client, "status")).changes[0].path, "lib.sh");
        assert.match(await refusal(client, "status", { paths: ["--help"] }), /has --help$/);
        assert.match((await call(client, "diff")).patch, /^\+greet\(\) { echo bye; }$/m);
        assert.equal((await call(client, "diff", { stat: true })).added, 1);
        const steps = [];
        const onprogress = (report) => steps.push(report.message);
        const held = await call(client, "submit", { intent: "--sarif=x" }, { onprogress });
        assert.equal(held.promoted, false);
        assert.match(held.checks[0].output, /not ok 1 - greets/);
        assert.ok(steps.includes("reading the change"), steps.join());

        fs.writeFileSync("lib.sh", "greet() { echo hello; }\n");
        fs.writeFileSync("README.md", "It greets.\n");
        const scored = await call(client, "score");
        assert.deepEqual([scored.score, scored.promoted], [100, false]);
        assert.equal((await call(client, "submit", { askReview: false })).promoted, true);
        fs.writeFileSync("NEWS.md", "It still greets.\n");
        const unsure = { askReview: true, reason: "--unsure" };
        assert.equal((await call(client, "submit", unsure)).promoted, false);
        const first = await call(client, "history", { after: 0, count: 1, full: true });
        assert.deepEqual(first.submissions.map((item) => item.intent), ["--sarif=x"]);
        assert.match(JSON.stringify(await call(client, "history", { count: 1 })), /--unsure/);

        const echo = { language: "sh", code: 'read -r word; echo "$word!"' };
        assert.equal((await call(client, "run_snippet", { ...echo, input: "é\n" })).output, "é!\n");
        const cases = ["a!", "b!"].map((expected) => ({ input: "a\n", expected }));
        assert.equal((await call(client, "validate_snippet", { ...echo, cases })).score, 50);
        const spin = { language: "sh", code: "while :; do :; done", timeoutMs: 20 };
        assert.equal((await call(client, "run_snippet", spin)).verdict, "timeout");

        assert.match(await refusal(client, "run_snippet", { ...echo, language: "--help" }), /--help/);
        assert.match(await refusal(client, "submit", { force: true }), /no argument 'force'/);
        assert.match(await refusal(client, "status", { paths: "lib.sh" }), /a list/);
        assert.match(await refusal(client, "memory_search", {}), /query/);
        await assert.rejects(client.callTool({ name: "promote" }), { code: -32602 });
    },

    // Every byte and item that a result leaves out can be read.
    async large(client) {
        const lines = Array.from({ length: 3000 }, (_, i) => `line ${i}: "é€😀"\t\\`);
        fs.writeFileSync("big.txt", lines.join("\n") + "\n");
        fs.mkdirSync("many");
        for (let i = 0; i < 400; i++) fs.writeFileSync(`many/${i}`, `${i}`);

        const status = await call(client, "status");
        const changes = status.changes.concat(...(await readAll(client, status.truncated.rest[0])));
        assert.equal(changes.length, 401);
        assert.equal(new Set(changes.map((change) => change.path)).size, 401);

        const diff = await call(client, "diff", { paths: ["big.txt"] });
        const [place] = diff.truncated.rest;
        const head = Buffer.from(diff.patch).subarray(0, place.offset).toString();
        const patch = head + (await readAll(client, place)).join("");
        assert.ok(patch.endsWith(lines.map((line) => `+${line}\n`).join("")));

        const noisy = { language: "sh", code: "seq 9000; echo the end" };
        assert.match((await call(client, "run_snippet", noisy)).output, /^1\n.*left out.*the end\n$/s);
        assert.match(await refusal(client, "read_more", { ...place, at: "/nothing" }), /no text/);
        assert.match(await refusal(client, "read_more", { ...place, offset: 1e9 }), /past the end/);
        assert.match(await refusal(client, "read_more", { ...place, result: 99 }), /not among/);
    },

    // Others are served during a check that never ends. Once it is cancelled, its command ends.
    async cancel(client) {
        fs.writeFileSync("lib.sh", "greet() { sleep 1000; }\n");
        const stop = new AbortController();
        let running;
        const started = new Promise((resolve) => (running = resolve));
        const onprogress = (report) => /unit|test/.test(report.message) && running();
        const stuck = call(client, "submit", {}, { signal: stop.signal, onprogress });
        await Promise.race([started, stuck]);
        await client.ping();
        assert.equal((await call(client, "status")).changes.length, 1);
        assert.ok(hasChild(client.transport.pid));
        stop.abort();
        await assert.rejects(stuck);
        while (hasChild(client.transport.pid)) await setTimeout(20);
        fs.writeFileSync("lib.sh", "greet() { echo bye; }\n");
        assert.equal((await call(client, "score")).checks[0].result, "failed");
    },
};

// The revision without a handshake has a client package of its own.
async function stateless() {
    const { Client } = require("@modelcontextprotocol/client");
    const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");
    const client = new Client(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
    await client.connect(new StdioClientTransport(server), PATIENT);
    assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
    assert.equal((await client.listTools()).tools.length, 10);
    assert.deepEqual(unpack(await client.callTool({ name: "status" }), false).changes, []);
    await client.close();
}

async function play(scene) {
    const client = await connect();
    await scene(client);
    await client.close();
}

const name = process.argv[2];
(name === "stateless" ? stateless() : play(scenes[name])).catch((error) => {
    console.error(error);
    process.exit(1);
});
