import { ThemeContext } from '@grafana/data';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import './dashboard.css';
import { panelFrames, theme } from './frames.js';
import { panelBody } from './panels.jsx';
import { queryFrames } from './prometheus.js';
import { openingScope } from './variables.js';

// In pixels. Grafana's grid has 24 columns.
const columnWidth = 57, rowHeight = 38, titleHeight = 32, gap = 16;

// drawDashboard draws a dashboard as it opens with those choices, and returns its problems.
window.drawDashboard = async (dashboard, { picks = {}, openRows = false }) => {
  const opening = await openingScope(dashboard, picks);
  const problems = [], sections = [];
  for (const panel of dashboard.panels.flatMap((p) => [p, ...(openRows ? (p.panels ?? []) : [])])) {
    if (panel.type === 'row') {
      sections.push(<h3>{panel.collapsed && !openRows ? '▸' : '▾'} {panel.title}</h3>);
      continue;
    }
    const copies = panel.repeat ? opening.each(panel.repeat) : [opening];
    if (copies.length === 0) problems.push(`${panel.title}: nothing to repeat by`);
    const width = (panel.gridPos.w * columnWidth) / Math.min(copies.length, panel.maxPerRow ?? 4) - gap;
    const height = panel.gridPos.h * rowHeight - titleHeight;
    for (const scope of copies) {
      const title = scope.inTitle(panel.title);
      let body;
      try {
        body = panelBody(panel, await panelFrames(panel, scope), { range: scope.range, width, height });
      } catch (error) {
        problems.push(`${title}: ${error.message}`);
        body = <p className="problem">{error.message}</p>;
      }
      sections.push(<section style={{ width, height: height + titleHeight }}><h4>{title}</h4>{body}</section>);
    }
  }
  for (const { name, target } of dashboard.annotations?.list ?? []) {
    // They are not drawn, but their queries must run.
    await queryFrames(target, opening).catch((error) => problems.push(`${name}: ${error.message}`));
  }
  const root = createRoot(document.querySelector('main'));
  flushSync(() => root.render(<ThemeContext.Provider value={theme}>{sections}</ThemeContext.Provider>));
  return problems;
};
