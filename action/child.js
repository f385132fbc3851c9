'use strict';

const { constants } = require('node:os');

/**
 * Waits for a child, and relays SIGINT and SIGTERM to it: to cancel a job, the
 * runner signals only the top process.
 * @param {import('node:child_process').ChildProcess} child
 * @returns {Promise<{status: number, signal: NodeJS.Signals | null}>} status is as a shell gives it
 */
async function wait(child) {
  /** @param {NodeJS.Signals} signal */
  const relay = (signal) => void child.kill(signal);
  process.on('SIGINT', relay).on('SIGTERM', relay);
  try {
    return await new Promise((resolve, reject) => {
      child.on('error', reject);
      child.on('close', (code, signal) => resolve({ status: signal ? 128 + constants.signals[signal] : code ?? 1, signal }));
    });
  } finally {
    process.off('SIGINT', relay).off('SIGTERM', relay);
  }
}

module.exports = { wait };
