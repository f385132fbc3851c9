import assert from "node:assert/strict";
import test from "node:test";
import { delays } from "../backoff.js";

test("waits double up to the longest", () => {
  assert.deepEqual(delays({ first: "20s", longest: "1m", retries: 4 }), [20_000, 40_000, 60_000, 60_000]);
});

test("a duration has to make sense", () => {
  assert.throws(() => delays({ first: "soon", longest: "1m", retries: 1 }), RangeError);
});
