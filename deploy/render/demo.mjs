import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, readdir, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';

const otherToolchain = 'demo-0.9';

// withDemo calls use with the URL of a demo that has something for every panel:
// a sink, which discards all, a second toolchain and releases.
export async function withDemo(binary, use) {
  const drops = await mkdtemp(join(tmpdir(), 'benchtail-render-'));
  const sink = createServer((req, res) => req.resume().on('end', () => res.writeHead(204).end())).listen(0, '127.0.0.1');
  await once(sink, 'listening');
  const flags = ['--listen=127.0.0.1:0', `--drops=${drops}`, `--remote-write=http://127.0.0.1:${sink.address().port}`, '--log-level=error'];
  // An empty environment keeps the user's token and webhook out of it.
  const daemon = spawn(binary, ['demo', ...flags], { env: {}, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = new Promise((resolve) => daemon.on('close', resolve));
  try {
    await once(daemon, 'spawn');
    const url = await announcedURL(daemon.stdout);
    await until('the daemon', async () => (await fetch(`${url}/-/ready`)).ok);
    await addToolchain(url, join(drops, 'demo'));
    await addReleases(url, join(drops, 'demo'));
    await until('an open step', async () => {
      const query = new URLSearchParams({ query: `bench_step_info{state="open", toolchain="${otherToolchain}"}` });
      return (await (await fetch(`${url}/api/v1/query?${query}`)).json()).data.result.length > 0;
    });
    await use(url);
  } finally {
    daemon.kill();
    await closed;
    sink.close();
    await rm(drops, { recursive: true });
  }
}

async function announcedURL(stdout) {
  for await (const line of createInterface(stdout)) {
    const [url] = line.match(/http:\/\/127\.0\.0\.1:\d+/) ?? [];
    if (url) return url;
  }
  throw new Error('the daemon ended before it was ready');
}

// addToolchain uploads the history again, as measured by a slower toolchain.
async function addToolchain(url, history) {
  for (const name of await readdir(history)) {
    const body = (await readFile(join(history, name), 'utf8')).replace(/(?<=time_ms=)\S+/g, (ms) => (ms * 1.15).toFixed(4));
    await upload(url, body, { toolchain: otherToolchain });
  }
}

// addReleases uploads every eighth commit again with a tag. Each release also has
// a workload with no phases, which shares its name with one of another group.
async function addReleases(url, history) {
  const names = (await readdir(history)).sort().filter((_, i) => i % 8 === 3);
  for (const [minor, name] of names.entries()) {
    const lines = await readFile(join(history, name), 'utf8');
    const namesake = lines.match(/^hello,.*phase=total.*\n/gm).join('').replace(/^hello,/gm, 'shaders,group=cached,');
    await upload(url, (lines + namesake).replaceAll(',phase=', `,tag=v1.${minor},phase=`), { branch: 'releases' });
  }
}

async function upload(url, body, labels) {
  const query = new URLSearchParams({ suite: 'demo', ...labels });
  const reply = await fetch(`${url}/api/benchtail/v1/drops?${query}`, { method: 'POST', body });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`upload ${query}: ${text}`);
}

async function until(what, holds) {
  const deadline = Date.now() + 60_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`waited a minute for ${what}`);
    await setTimeout(100);
  }
}
