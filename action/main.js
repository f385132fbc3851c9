// The Action's entry. The binary does the work: it reads the inputs, sets the
// outputs and applies `fail`. The shim speaks only when the binary cannot.
'use strict';

const { spawn } = require('node:child_process');

const { findBinary } = require('./binary');
const { wait } = require('./child');
const { Unavailable, describe } = require('./errors');
const github = require('./github');

const EXIT_USAGE = 2;
const EXIT_BLOCKED = 3;

// Only the binary gets the tokens, and not the compiler that may build it.
const tokens = github.takeTokens();

/**
 * @param {string} binary
 * @returns {Promise<number>} the exit status of a binary that gave a verdict
 */
async function run(binary) {
  github.setValues('GITHUB_STATE', { binary });
  const outputs = github.watchOutputs();
  // The binary stops workflow commands around the sandbox's output. If it dies then, only this token turns them back on.
  const stopToken = github.randomToken();
  const env = { ...process.env, ...tokens, VERIFY_ACTION_STOP_TOKEN: stopToken };
  const { status, signal } = await wait(spawn(binary, ['action'], { env, stdio: 'inherit' })).catch((error) => {
    throw new Unavailable(`${binary} could not be started (${describe(error)}). It has to be a Linux binary for this processor, on a file system that allows programs.`);
  });
  if (outputs ? outputs.verdictSet() : !signal) return status;

  github.resumeCommands(stopToken);
  outputs?.discard();
  const how = signal ? `was killed by ${signal}` : `exited with status ${status}`;
  const hint = signal === 'SIGKILL' ? 'The runner may have run out of memory: try a lower `memory` limit.' : 'The log above may say why; if not, please report it.';
  throw new Error(`verify-action ${how} before it gave a verdict. ${hint}`);
}

/**
 * @param {string} reason
 * @param {string} message
 * @returns {number} the exit status
 */
function blocked(reason, message) {
  github.reportBlocked(reason, message);
  const fail = github.input('fail');
  if (/^(true)?$/i.test(fail)) return EXIT_BLOCKED;
  if (/^false$/i.test(fail)) return 0;
  github.annotate('error', `The \`fail\` input is ${JSON.stringify(fail)}. It has to be true or false.`);
  return EXIT_USAGE;
}

async function main() {
  const cancel = new AbortController();
  process.on('SIGINT', () => cancel.abort()).on('SIGTERM', () => cancel.abort());
  try {
    const binary = await findBinary(cancel.signal);
    cancel.signal.throwIfAborted();
    return await run(binary);
  } catch (error) {
    if (cancel.signal.aborted) return blocked('cancelled', 'The job was cancelled before there was a verdict.');
    return blocked(error instanceof Unavailable ? 'sandbox_unavailable' : 'internal_error', describe(error));
  }
}

// No way of ending early may look like success.
process.exitCode = EXIT_BLOCKED;
main().then((status) => (process.exitCode = status));
