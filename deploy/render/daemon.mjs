import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { addGoProject, addHistory, addReleases, addToolchain } from './projects.mjs';

// withDemo calls use with the URL of a demo that has something for every panel:
// a second toolchain and releases.
export function withDemo(binary, use) {
  return withDaemon(binary, 'demo', async (url, drops) => {
    await addToolchain(url, join(drops, 'demo'), 'demo-0.9');
    await addReleases(url, join(drops, 'demo'));
    await untilAnswered(url, 'bench_step_info{state="open", toolchain="demo-0.9"}');
    await use(url);
  });
}

export function withGoProject(binary, use) {
  return withDaemon(binary, 'serve', async (url) => {
    await addGoProject(url, 'codec', 0);
    await addGoProject(url, 'older', 200);
    await untilAnswered(url, 'bench_step_info{suite="older", measure="allocations"}');
    await use(url);
  });
}

export function withHistory(binary, folder, use) {
  const judged = async (url) => {
    await untilAnswered(url, 'bench_sensitivity_ratio');
    await use(url);
  };
  return withDaemon(binary, 'serve', judged, (drops) => addHistory(folder, join(drops, 'project')));
}

// withDaemon runs a daemon with a sink that discards all.
async function withDaemon(binary, command, use, fill = () => {}) {
  const folder = await mkdtemp(join(tmpdir(), 'benchtail-render-'));
  const drops = join(folder, 'drops');
  await mkdir(drops);
  await fill(drops);
  const sink = createServer((req, res) => req.resume().on('end', () => res.writeHead(204).end())).listen(0, '127.0.0.1');
  await once(sink, 'listening');
  const flags = ['--listen=127.0.0.1:0', `--drops=${drops}`, `--remote-write=http://127.0.0.1:${sink.address().port}`];
  if (command === 'serve') flags.push(`--data=${join(folder, 'data')}`);
  // An empty environment keeps the user's token and webhook out of it.
  const daemon = spawn(binary, [command, ...flags], { env: {}, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = new Promise((resolve) => daemon.on('close', resolve));
  try {
    await once(daemon, 'spawn');
    const url = await announcedURL(command === 'demo' ? daemon.stdout : daemon.stderr);
    daemon.stderr.resume();
    await use(url, drops);
  } finally {
    daemon.kill();
    await closed;
    sink.close();
    await rm(folder, { recursive: true });
  }
}

async function announcedURL(log) {
  for await (const line of createInterface(log)) {
    const [, url] = line.match(/(?:^ +|Ready url=)(http:[/][/][\d.:]+)/) ?? [];
    if (url) return url;
  }
  throw new Error('the daemon ended before it was ready');
}

async function untilAnswered(url, query) {
  const deadline = Date.now() + 60_000;
  while ((await (await fetch(`${url}/api/v1/query?${new URLSearchParams({ query })}`)).json()).data.result.length === 0) {
    if (Date.now() > deadline) throw new Error(`waited a minute for ${query}`);
    await setTimeout(100);
  }
}
