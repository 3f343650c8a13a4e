// Usage: node check.mjs BENCHTAIL DASHBOARDS OUT
//
// Draws each dashboard in the folder DASHBOARDS from the answers of
// "BENCHTAIL demo", saves it as a PNG in OUT, and fails if a panel is wrong.
import { execSync } from 'node:child_process';
import { mkdir, readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { bundle } from './bundle.mjs';
import { withDemo } from './demo.mjs';

const [binary, dashboards, out] = process.argv.slice(2);
if (!out) {
  console.error('usage: node check.mjs BENCHTAIL DASHBOARDS OUT');
  process.exit(2);
}
const names = (await readdir(dashboards)).filter((name) => name.endsWith('.json'));
if (names.length === 0) throw new Error(`no dashboards in ${dashboards}`);
// Each dashboard is drawn as it opens, and these also with some variables picked.
const views = [
  ...names.map((name) => ({ name, picture: name.replace(/\.json$/, '') })),
  { name: 'benchtail-suite.json', picture: 'benchtail-suite-releases', picks: { branch: 'releases' }, openRows: true },
  { name: 'benchtail-compare.json', picture: 'benchtail-compare-releases', picks: { branch: 'releases', base_branch: 'releases', base: 'v1.0' } },
];
await mkdir(out, { recursive: true });
const { script, style } = await bundle();

// draw returns the problems of one view.
async function draw(browser, url, { name, picture, ...choices }) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 600 } });
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  // A blank page at the daemon's origin may query it.
  await page.route(`${url}/render`, (route) => route.fulfill({ contentType: 'text/html', body: '<!doctype html><main></main>' }));
  await page.goto(`${url}/render`);
  await page.addStyleTag({ content: style });
  await page.addScriptTag({ content: script });
  try {
    const dashboard = JSON.parse(await readFile(join(dashboards, name), 'utf8'));
    problems.push(...(await page.evaluate((args) => window.drawDashboard(...args), [dashboard, choices])));
    await page.waitForFunction(() => [...document.querySelectorAll('.chart')].every((chart) => chart.querySelector('canvas')));
  } catch (error) {
    problems.push(error.message);
  }
  await page.screenshot({ path: join(out, `${picture}.png`), fullPage: true });
  await page.close();
  return problems;
}

const executablePath = process.env.CHROMIUM ?? execSync('command -v chromium', { encoding: 'utf8' }).trim();
const browser = await chromium.launch({ executablePath });
try {
  await withDemo(binary, async (url) => {
    for (const view of views) {
      const problems = await draw(browser, url, view);
      console.log([`${problems.length ? 'FAIL' : 'ok  '} ${view.picture}`, ...problems].join('\n     '));
      if (problems.length) process.exitCode = 1;
    }
  });
} finally {
  await browser.close();
}
