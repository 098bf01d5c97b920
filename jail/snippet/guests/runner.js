// Runs snippet.js without Node's own interfaces; with the argument "check", only parses it.
// Node is started with code generation from strings off, which disarms every function's
// constructor. Strict mode keeps this file's functions out of the snippet's reach.
'use strict';

const fs = require('fs');
const vm = require('vm');
const host = process;

const NAME = 'snippet.js';
const WITHHELD = [
  'process', 'global', 'eval', 'Function', 'fetch', 'XMLHttpRequest', 'WebSocket', 'EventSource',
  'Request', 'Response', 'Headers', 'FormData', 'navigator', 'localStorage', 'sessionStorage',
];
const source = fs.readFileSync(NAME, 'utf8');

// Synchronous, so that nothing is lost however the run ends.
function write(fd, text) {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length;) {
    try {
      done += fs.writeSync(fd, bytes, done);
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error;
    }
  }
}

function fail(text) {
  write(2, `${text}\n`);
  host.reallyExit(1);
}

function compileAsync() {
  const options = { filename: NAME, lineOffset: -1 };
  // Text that closes one of these wrappers early cannot also fit the other.
  new vm.Script(`async function snippet() {\n${source}\n}`, options);
  const script = new vm.Script(`(async () => {\n${source}\n})`, options);
  return script.runInThisContext();
}

function compile() {
  const plain = () => vm.compileFunction(source, [], { filename: NAME });
  if (!/\bawait\b/.test(source)) return plain();
  try {
    return compileAsync();
  } catch (error) {
    try {
      return plain(); // where `await` is only a name
    } catch {
      throw error;
    }
  }
}

function describeSyntax(error) {
  const last = source.trimEnd().split('\n').length;
  const line = Number(/^snippet\.js:(\d+)/.exec(error.stack)?.[1]);
  return line > last ? `${NAME}:${last}\n${error}` : error.stack;
}

function describe(error) {
  const line = Number(/\bsnippet\.js:(\d+):\d+/.exec(error.stack)?.[1]);
  const text = source.split('\n')[line - 1];
  const place = text === undefined ? '' : `${NAME}:${line}\n${text.slice(0, 200)}\n\n`;
  const hint = /^(require|process) is not defined/.test(error.message)
    ? '\nA snippet has no modules and no process. It reads with readInput() or readLine().'
    : '';
  if (error.code?.startsWith?.('ERR_VM_DYNAMIC_IMPORT')) {
    return `${place}TypeError: a snippet cannot import modules`;
  }
  return place + require('util').inspect(error) + hint;
}

function inputReaders() {
  let text;
  let at = 0;
  const take = (end) => {
    text ??= fs.readFileSync(0, 'utf8');
    const found = end ? text.indexOf(end, at) : -1;
    const start = at;
    at = found < 0 ? text.length : found + 1;
    return text.slice(start, at);
  };
  return {
    readInput: () => take(),
    readLine() {
      const line = take('\n');
      return line ? line.replace(/\r?\n$/, '') : null;
    },
  };
}

function furnish() {
  const stream = (fd) => ({ write: (text) => write(fd, text) });
  const plainConsole = new console.Console({
    stdout: stream(1), stderr: stream(2), ignoreErrors: false, colorMode: false,
  });
  Object.assign(globalThis, { console: plainConsole }, inputReaders());
  for (const name of WITHHELD) delete globalThis[name];

  // Node itself reports a thrown value that is no Error, since only it knows the line.
  host.on('uncaughtExceptionMonitor', (error) => error instanceof Error && fail(describe(error)));
  host.on('unhandledRejection', (reason) => fail(
    reason instanceof Error
      ? describe(reason)
      : `Uncaught (in promise) ${require('util').inspect(reason)}`));
}

Error.stackTraceLimit = 20;
Error.prepareStackTrace = (error, frames) => [
  Error.prototype.toString.call(error),
  ...frames.filter((frame) => frame.getFileName() === NAME),
].join('\n    at ');

let snippet;
try {
  snippet = compile();
} catch (error) {
  fail(describeSyntax(error));
}
if (host.argv[2] !== 'check') {
  furnish();
  const result = snippet();
  if (result instanceof Promise) {
    const stuck = () => fail('Error: the snippet awaits a promise that nothing can settle');
    host.on('beforeExit', stuck);
    result.finally(() => host.off('beforeExit', stuck));
  }
}
