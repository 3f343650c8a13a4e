import { bench, describe } from 'vitest';

const numbers = Array.from({ length: 1000 }, (_, i) => (i * 7919) % 1000), short = { time: 30 };
describe('sort', () => {
  bench('numbers', () => { numbers.toSorted((a, b) => a - b); }, short);
  bench('broken', () => { throw new Error('no input'); }, short);
  bench.skip('later', () => {});
});
bench('join', () => { numbers.join(); }, short);
