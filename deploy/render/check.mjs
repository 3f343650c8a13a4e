// Usage: node check.mjs BENCHTAIL DASHBOARDS OUT [HISTORY]
//
// Draws each dashboard in the folder DASHBOARDS from the answers of BENCHTAIL, saves it
// as a PNG in OUT, follows its links, and fails if a panel or a link is wrong. HISTORY
// is a folder of a real project's JSON results, which is then drawn too.
import { execSync } from 'node:child_process';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { bundle } from './bundle.mjs';
import { withDemo, withGoProject, withHistory } from './daemon.mjs';
import { jobURL } from './projects.mjs';

const [binary, dashboards, out, history] = process.argv.slice(2);
if (!out) {
  console.error('usage: node check.mjs BENCHTAIL DASHBOARDS OUT [HISTORY]');
  process.exit(2);
}

const showOlder = 'Show those results';

// A view is a dashboard with the query of a URL. Its panels must have data, but for those that match mayBeEmpty.
const demoViews = [
  ...['overview', 'suite', 'compare', 'variants'].map((name) => ({ name })),
  { name: 'workload', query: 'var-workload=generics', zoom: true },
  // The daemon has only just started, and a rate needs some minutes.
  { name: 'pipeline', query: 'from=now-10m&to=now%2B10m' },
  { name: 'suite', picture: 'suite-releases', query: 'var-branch=releases', openRows: true, mayBeEmpty: /sensitive|regressions/ },
  { name: 'compare', picture: 'compare-releases', query: 'var-branch=releases&var-base_branch=releases' },
];
const goViews = [
  { name: 'overview' },
  { name: 'overview', picture: 'overview-kathmandu', timeZone: 'Asia/Kathmandu' },
  { name: 'suite', zoom: true },
  { name: 'suite', picture: 'suite-search', query: 'var-search=decode' },
  { name: 'workload', query: 'var-workload=BenchmarkDecode/large-8', mayBeEmpty: /^Phases/ },
  { name: 'suite', picture: 'suite-older', query: 'var-suite=older', mustLink: showOlder },
];
const historyViews = [{ name: 'overview', mayBeEmpty: /regressions|largest on/ }, { name: 'suite', mayBeEmpty: /regressions/ }];

await mkdir(out, { recursive: true });
const { script, style } = await bundle();
const executablePath = process.env.CHROMIUM ?? execSync('command -v chromium', { encoding: 'utf8' }).trim();
const browser = await chromium.launch({ executablePath });

// The script is slow to load, so a page is kept for each daemon and time zone.
const pages = new Map();
let errors;

async function pageFor(url, timeZone) {
  if (pages.has(url + timeZone)) return pages.get(url + timeZone);
  const page = await browser.newPage({ timezoneId: timeZone });
  page.on('pageerror', (error) => errors.push(error.message));
  // A blank page at the daemon's origin may query it.
  await page.route(`${url}/render`, (route) => route.fulfill({ contentType: 'text/html', body: '<!doctype html><main></main>' }));
  await page.goto(`${url}/render`);
  await page.unrouteAll();
  await page.addStyleTag({ content: style });
  await page.addScriptTag({ content: script });
  return pages.set(url + timeZone, page).get(url + timeZone);
}

// open draws a view, saves it if it is given a path, and returns what the page found.
async function open(url, { name, timeZone = 'UTC', mayBeEmpty, ...choices }, path) {
  errors = [];
  const page = await pageFor(url, timeZone);
  await page.setViewportSize({ width: 1400, height: 600 });
  const dashboard = JSON.parse(await readFile(join(dashboards, `benchtail-${name}.json`), 'utf8'));
  const found = await page.evaluate((args) => window.drawDashboard(...args), [dashboard, choices]);
  if (path) {
    await page.waitForFunction(() => [...document.querySelectorAll('.chart')].every((chart) => chart.querySelector('canvas')));
    // A table is drawn only while it is in view.
    await page.setViewportSize({ width: 1400, height: await page.evaluate(() => document.querySelector('main').offsetHeight) });
    await page.waitForFunction(() => [...document.querySelectorAll('[role=grid]')].every((grid) => grid.querySelector('[role=gridcell]')));
    await page.screenshot({ path });
    errors.push(...(await page.evaluate(clippedHeadings)).map((text) => `the heading "${text}" is clipped`));
  }
  // A dashboard that says that all results are older may have no others.
  const older = found.links.some(({ title }) => title === showOlder);
  const empty = found.empty.filter(() => !older).filter((title) => !mayBeEmpty?.test(title)).map((title) => `${title}: no data`);
  return { links: found.links, problems: [...errors, ...found.problems, ...empty] };
}

function clippedHeadings() {
  return [...document.querySelectorAll('[role=columnheader] *')].filter((e) => e.clientWidth && e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent);
}

// follow opens one link of each kind that it has not seen, and returns their problems.
async function follow(url, links, seen) {
  const problems = [];
  for (const { title, href, value } of links) {
    const [, name, query] = href.match(/^\/d\/benchtail-(\w+)\?(.*)/) ?? [];
    const kind = `${name} ${[...new URLSearchParams(query).keys()]}`;
    if (value === jobURL && href !== jobURL) problems.push(`"${title}" leads to ${href}`);
    if (!name || seen.has(kind)) continue;
    seen.add(kind);
    // A workload need not have phases, steps or several runners.
    const there = await open(url, { name, query, mayBeEmpty: /^(Phases|Steps|Against|Open regressions)/ });
    problems.push(...there.problems.map((problem) => `"${title}" leads to ${href}, where ${problem}`));
  }
  return problems;
}

const check = (prefix, views) => async (url) => {
  const seen = new Set();
  for (const view of views) {
    const picture = `${prefix}-${view.picture ?? view.name}`;
    const { links, problems } = await open(url, view, join(out, `${picture}.png`));
    if (view.mustLink && !links.some(({ title }) => title === view.mustLink)) problems.push(`there is no link "${view.mustLink}"`);
    problems.push(...(await follow(url, links, seen)));
    console.log([`${problems.length ? 'FAIL' : 'ok  '} ${picture}`, ...new Set(problems)].join('\n     '));
    if (problems.length) process.exitCode = 1;
  }
};

try {
  await withDemo(binary, check('demo', demoViews));
  await withGoProject(binary, check('go', goViews));
  if (history) await withHistory(binary, history, check('history', historyViews));
} finally {
  await browser.close();
}
