'use strict';

/** Something that the machine lacks, as opposed to a fault of ours. Its message names the fix. */
class Unavailable extends Error {}

/** @param {unknown} error */
function describe(error) {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}

module.exports = { Unavailable, describe };
