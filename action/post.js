// Runs at the job's end, and removes what a killed run and the shim left. The
// verdict has been given by then, so nothing here fails the job.
'use strict';

const { spawn } = require('node:child_process');
const fs = require('node:fs');

const { wait } = require('./child');
const { describe } = require('./errors');
const github = require('./github');

const TIMEOUT_MS = 60_000;

async function sweep() {
  const binary = process.env.STATE_binary;
  // A later step may have cleaned the workspace, and a `binary` input with it.
  if (!binary || !fs.existsSync(binary)) return;
  const child = spawn(binary, ['action', '--post'], { stdio: 'inherit' });
  const timer = setTimeout(() => child.kill('SIGKILL'), TIMEOUT_MS);
  const { status } = await wait(child).finally(() => clearTimeout(timer));
  if (status !== 0) throw new Error(`\`verify-action action --post\` ended with status ${status}`);
}

async function removeFolder() {
  if (process.env.STATE_folder) await fs.promises.rm(process.env.STATE_folder, { recursive: true, force: true });
}

/** @param {unknown} error */
function warn(error) {
  github.annotate('warning', `Could not clean up: ${describe(error)}.`);
}

github.takeTokens();
sweep().catch(warn).then(removeFolder).catch(warn);
