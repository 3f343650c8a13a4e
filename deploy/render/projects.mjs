// The histories that the dashboards are drawn on, besides the demo's own.
import { createHash } from 'node:crypto';
import { mkdir, readFile, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const hour = 3_600_000, day = 24 * hour;

// jobURL has characters that a second encoding would change.
export const jobURL = 'https://ci.example.com/job/my%20project/?run=1&tab=log';

async function upload(url, body, labels) {
  const query = new URLSearchParams(labels);
  const reply = await fetch(`${url}/api/benchtail/v1/drops?${query}`, { method: 'POST', body });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`upload ${query}: ${text}`);
}

// addToolchain uploads the demo's history again, as measured by a slower toolchain.
export async function addToolchain(url, history, toolchain) {
  for (const name of await readdir(history)) {
    const body = (await readFile(join(history, name), 'utf8')).replace(/(?<=time_ms=)\S+/g, (ms) => (ms * 1.15).toFixed(4));
    await upload(url, body, { suite: 'demo', toolchain });
  }
}

// addReleases uploads every eighth commit again with a tag. Each release also has
// a workload with no phases, which shares its name with one of another group.
export async function addReleases(url, history) {
  const names = (await readdir(history)).sort().filter((_, i) => i % 8 === 3);
  for (const [minor, name] of names.entries()) {
    const lines = await readFile(join(history, name), 'utf8');
    const namesake = lines.match(/^hello,.*phase=total.*\n/gm).join('').replace(/^hello,/gm, 'shaders,group=cached,');
    await upload(url, (lines + namesake).replaceAll(',phase=', `,tag=v1.${minor},phase=`), { suite: 'demo', branch: 'releases' });
  }
}

// addGoProject uploads two weeks of Go's output that end some days ago, with no
// phases, toolchain or machine. One benchmark gets 10% slower, and another allocates more.
export async function addGoProject(url, suite, daysAgo) {
  const commits = 28;
  const benchmarks = [['Encode', 840], ['Decode/small', 310], ['Decode/large', 52_000], ['Validate', 96], ['Indent', 2100], ['Lookup', 14]];
  for (let n = 0; n < commits; n++) {
    const hash = (text) => createHash('sha1').update(`${text} ${n}`).digest();
    const lines = benchmarks.flatMap(([name, nanos]) => [0, 1, 2].map((repetition) => {
      const noise = (hash(name)[0] + hash(name)[1] + hash(name)[2 + repetition] - 382) / 25_000;
      const time = nanos * (1 + noise) * (name === 'Decode/large' && n >= 19 ? 1.1 : 1);
      return `Benchmark${name}-8\t1000\t${time.toPrecision(4) * 1} ns/op\t${name === 'Indent' && n >= 23 ? 5 : 3} allocs/op\n`;
    }));
    const time = new Date(Date.now() - daysAgo * day - (commits - 1 - n) * 12 * hour - 600_000).toISOString();
    await upload(url, `pkg: example.com/codec\n${lines.join('')}PASS\n`, { suite, branch: 'master', commit: hash(suite).toString('hex'), time, url: jobURL });
  }
}

// addHistory copies a folder of JSON files into the drop folder, with their
// dates moved by whole days so that the newest is yesterday.
export async function addHistory(from, to) {
  const names = (await readdir(from, { recursive: true })).filter((name) => name.endsWith('.json'));
  const files = await Promise.all(names.map((name) => readFile(join(from, name), 'utf8')));
  const date = /\b20\d\d-\d\d-\d\d/g;
  const newest = Math.max(...files.flatMap((text) => [...new Set(text.match(date))].map(Date.parse)));
  const shift = (Math.floor((Date.now() - newest) / day) - 1) * day;
  const moved = (text) => text.replace(date, (found) => new Date(Date.parse(found) + shift).toISOString().slice(0, 10));
  for (const [i, name] of names.entries()) {
    await mkdir(dirname(join(to, moved(name))), { recursive: true });
    await writeFile(join(to, moved(name)), moved(files[i]));
  }
}
