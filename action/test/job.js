// A stand-in for one job on a runner, with its own copy of the action.
'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const os = require('node:os');
const path = require('node:path');

const SHIM = path.dirname(__dirname);

/** Shell that sets the one output by which the shim knows that all were set. */
const PASS = `printf 'verdict<<E\\npassed\\nE\\n' >> "$GITHUB_OUTPUT"`;

/**
 * Reads a command file as strictly as the runner does.
 * @param {string} file
 */
function readValues(file) {
  /** @type {Record<string, string>} */
  const values = {};
  const lines = fs.readFileSync(file, 'utf8').split('\n');
  for (let line; (line = lines.shift()) !== undefined; ) {
    if (line === '') continue;
    const [name, delimiter] = line.split('<<');
    const end = lines.indexOf(delimiter);
    assert.ok(end >= 0, `the runner would refuse ${JSON.stringify(line)}`);
    values[name] = lines.splice(0, end + 1).slice(0, -1).join('\n');
  }
  return values;
}

class Job {
  /** @param {import('node:test').TestContext} t */
  constructor(t) {
    this.t = t;
    this.dir = fs.mkdtempSync(path.join(os.tmpdir(), 'shim test '));
    t.after(() => fs.rmSync(this.dir, { recursive: true }));
    for (const folder of ['workspace', 'temp', 'path']) fs.mkdirSync(this.path(folder));
    for (const name of fs.readdirSync(SHIM).filter((name) => name.endsWith('.js'))) {
      this.write(`checkout/action/${name}`, fs.readFileSync(path.join(SHIM, name), 'utf8'));
    }
    this.write('checkout/action/release.json', '{}');
    this.write('checkout/go.mod', 'module example.test/standin\n\ngo 1.21\n');
    this.write('checkout/cmd/action/main.go', 'package main\n');
  }

  /** @param {string} name */
  path(name) {
    return path.join(this.dir, name);
  }

  /** @param {string} name */
  read(name) {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  /**
   * @param {string} name
   * @param {string} content
   */
  write(name, content, mode = 0o644) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content, { mode });
  }

  /**
   * @param {string} name
   * @param {string} body
   */
  script(name, body) {
    this.write(name, `#!/bin/sh\nPATH=/usr/bin:/bin\n${body}\n`, 0o755);
  }

  /**
   * Serves on loopback until the test ends, and returns the address.
   * @param {http.RequestListener} handler
   */
  async serve(handler) {
    const server = http.createServer(handler).listen(0, '127.0.0.1');
    await once(server, 'listening');
    this.t.after(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`;
  }

  /**
   * Starts one step. PATH holds only what the test put in the folder "path".
   * @param {Record<string, string>} env
   * @param {string[]} args for node
   */
  start(env, args = [this.path('checkout/action/main.js')]) {
    const files = fs.mkdtempSync(this.path('step'));
    const [output, state, summary] = ['output', 'state', 'summary'].map((name) => path.join(files, name));
    for (const file of [output, state, summary]) fs.writeFileSync(file, '');
    const child = spawn(process.execPath, args, {
      cwd: this.dir,
      env: {
        PATH: this.path('path'),
        JOB: this.dir,
        RUNNER_TEMP: this.path('temp'),
        GITHUB_WORKSPACE: this.path('workspace'),
        GITHUB_OUTPUT: output,
        GITHUB_STATE: state,
        GITHUB_STEP_SUMMARY: summary,
        ...env,
      },
    });
    let log = '';
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (chunk) => (log += chunk));
    const done = once(child, 'close').then(([status]) => ({
      status,
      log,
      outputs: readValues(output),
      state: readValues(state),
      summary: fs.readFileSync(summary, 'utf8'),
    }));
    return { child, done };
  }

  /** @param {Record<string, string>} env */
  step(env = {}) {
    return this.start(env).done;
  }

  /** @param {{state: Record<string, string>}} step */
  post({ state }) {
    const env = Object.fromEntries(Object.entries(state).map(([name, value]) => [`STATE_${name}`, value]));
    return this.start(env, [this.path('checkout/action/post.js')]).done;
  }
}

/**
 * @param {Awaited<ReturnType<Job['step']>>} step
 * @param {string} reason
 * @param {RegExp} message
 */
function assertBlocked(step, reason, message, status = 3) {
  assert.equal(step.status, status, step.log);
  const declared = fs.readFileSync(path.join(SHIM, '../action.yml'), 'utf8').split(/^outputs:|^runs:/m)[1].match(/(?<=^ {2})[\w-]+/gm);
  assert.deepEqual(Object.keys(step.outputs).sort(), declared?.sort());
  assert.deepEqual([step.outputs.verdict, step.outputs.reason], ['blocked', reason]);
  assert.match(JSON.parse(step.outputs.receipt).message, message);
  assert.match(step.log.match(/^::error title=verify-action::.*/m)?.[0] ?? '', message);
  assert.match(step.summary, /^### .*blocked/);
}

module.exports = { Job, PASS, assertBlocked };
