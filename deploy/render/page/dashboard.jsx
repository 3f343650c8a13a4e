import { ThemeContext } from '@grafana/data';
import { GlobalStyles } from '@grafana/ui';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import './dashboard.css';
import { panelFrames, theme } from './frames.js';
import { linksOf, unmet } from './links.js';
import { isEmpty, panelBody } from './panels.jsx';
import { queryFrames } from './prometheus.js';
import { copiesOf, interpolate, openScene, rangeOf, variablesOf, zoomInAndOut } from './scene.js';

// In pixels. Grafana's grid has 24 columns.
const columnWidth = 57.5, rowHeight = 38, titleHeight = 32, gap = 8, padding = 8;

let root;

const pickersOf = (scene) => variablesOf(scene).filter((v) => !v.state.hide);
const choicesOf = (scene) => pickersOf(scene).map((v) => `${v.state.label}: ${v.getValueText?.() ?? v.getValue()}`);

// drawDashboard draws a dashboard as a URL's query opens it. It returns its problems,
// its links, and the titles of the panels that have no data.
window.drawDashboard = async (dashboard, { query = '', openRows = false, zoom = false }) => {
  const parameters = new URLSearchParams(query);
  const scene = await openScene(dashboard, parameters);
  const found = { problems: unmet(scene, parameters), links: [], empty: [] };
  if (!['default', 'benchtail'].includes(interpolate(scene, '$datasource'))) found.problems.push('it does not open on the default data source');
  if (zoom) {
    const before = choicesOf(scene).join();
    await zoomInAndOut(scene);
    if (choicesOf(scene).join() !== before) found.problems.push(`a zoom has changed ${before} to ${choicesOf(scene)}`);
  }

  const sections = [];
  for (const panel of dashboard.panels.flatMap((p) => [p, ...(openRows ? (p.panels ?? []) : [])])) {
    if (panel.type === 'row') {
      sections.push(<h3>{panel.collapsed && !openRows ? '▸' : '▾'} {panel.title}</h3>);
      continue;
    }
    const copies = panel.repeat ? copiesOf(scene, panel.repeat) : [scene];
    if (copies.length === 0) found.empty.push(panel.title);
    const width = (panel.gridPos.w * columnWidth) / Math.min(copies.length, panel.maxPerRow ?? 4) - gap;
    for (const part of copies) sections.push(await drawPanel(panel, part, width, found));
  }
  for (const { name, target } of dashboard.annotations?.list ?? []) {
    // They are not drawn, but their queries must run.
    await queryFrames(target, scene).catch((error) => found.problems.push(`${name}: ${error.message}`));
  }
  const pickers = <nav>{choicesOf(scene).map((text) => <span>{text}</span>)}</nav>;
  root?.unmount();
  root = createRoot(document.querySelector('main'));
  flushSync(() => root.render(<ThemeContext.Provider value={theme}><GlobalStyles />{pickers}{sections}</ThemeContext.Provider>));
  return found;
};

async function drawPanel(panel, part, width, found) {
  const title = interpolate(part, panel.title, undefined, 'text');
  const height = panel.gridPos.h * rowHeight - gap;
  if (/\$|\b(on|of|in)\s*$/.test(title)) found.problems.push(`the title "${title}" is unfinished`);
  let body;
  try {
    const frames = await panelFrames(panel, part);
    if (isEmpty(panel, frames)) {
      found.empty.push(panel.title);
      body = <p className="empty">{panel.fieldConfig.defaults.noValue}</p>;
    } else {
      found.links.push(...linksOf(panel, frames));
      body = panelBody(panel, frames, { part, range: rangeOf(part), width: width - 2 * padding, height: height - titleHeight - padding });
    }
  } catch (error) {
    found.problems.push(`${title}: ${error.message}`);
    body = <p className="problem">{error.message}</p>;
  }
  return <section style={{ width, height }}><h4>{title}</h4>{body}</section>;
}
