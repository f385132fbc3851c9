// action/release.json, which pins the binaries of a release. Run as a program, this file writes it:
//
//   node action/release.js VERSION URL DIR
//
// DIR holds verify-action-linux-amd64 and -arm64, and URL is where they will be served.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const { GOARCH, sha256, sourceDigest } = require('./source');

/**
 * @typedef {object} Release All is absent before the first release.
 * @property {string} [version]
 * @property {string} [source] the sourceDigest() of what the binaries were built from
 * @property {Record<string, {url: string, sha256: string} | undefined>} [binaries] by GOARCH
 */

const FILE = path.join(__dirname, 'release.json');
const MAX_BYTES = 128 << 20;
const ATTEMPTS = 3;
const ATTEMPT_MS = 120_000;

/** @returns {Release} */
function readRelease() {
  return JSON.parse(fs.readFileSync(FILE, 'utf8'));
}

/** An answer that asking again would not change. */
class Refused extends Error {}

/**
 * @param {string} url
 * @param {AbortSignal} cancel
 */
async function downloadOnce(url, cancel) {
  const attempt = new AbortController();
  const abort = () => attempt.abort(new Error('the download took too long'));
  const timer = setTimeout(abort, ATTEMPT_MS);
  cancel.addEventListener('abort', abort);
  try {
    const response = await fetch(url, { signal: attempt.signal });
    if (!response.ok || !response.body) {
      const message = `the server answered ${response.status}`;
      throw response.status >= 500 || response.status === 429 ? new Error(message) : new Refused(message);
    }
    const chunks = [];
    let size = 0;
    for await (const chunk of response.body) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Refused(`the file is larger than ${MAX_BYTES >> 20} MiB`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } finally {
    clearTimeout(timer);
    cancel.removeEventListener('abort', abort);
    attempt.abort();
  }
}

/**
 * Downloads to memory, so that unchecked bytes never lie where they could be run.
 * @param {string} url
 * @param {AbortSignal} cancel
 */
async function download(url, cancel) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await downloadOnce(url, cancel);
    } catch (error) {
      if (error instanceof Refused || attempt === ATTEMPTS) throw error;
      await sleep(500 * attempt, undefined, { signal: cancel });
    }
  }
}

/** @param {string[]} args */
function writeRelease([version, url, dir]) {
  if (!version || !url || !dir) throw new Error('usage: node action/release.js VERSION URL DIR');
  const binaries = Object.values(GOARCH).map((arch) => {
    const name = `verify-action-linux-${arch}`;
    return [arch, { url: `${url}/${name}`, sha256: sha256(fs.readFileSync(path.join(dir, name))) }];
  });
  fs.writeFileSync(FILE, `${JSON.stringify({ version, source: sourceDigest(), binaries: Object.fromEntries(binaries) }, null, 2)}\n`);
}

if (require.main === module) writeRelease(process.argv.slice(2));

module.exports = { download, readRelease };
