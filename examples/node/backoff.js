import ms from "ms";

// delays lists the waits between retries, in milliseconds. Each is twice the last, up to the longest.
export function delays({ first, longest, retries }) {
  const [start, cap] = [first, longest].map((text) => {
    const duration = ms(text);
    if (!(duration > 0)) throw new RangeError(`"${text}" is not a positive duration`);
    return duration;
  });
  return Array.from({ length: retries }, (_, retry) => Math.min(start * 2 ** retry, cap));
}
