// Draws a panel's frames with Grafana's own chart, table and figure.
import { getFieldDisplayName, getFieldDisplayValues } from '@grafana/data';
import { BigValue, TimeSeries } from '@grafana/ui';
import { TableNG } from '@grafana/ui/unstable';
import 'uplot/dist/uPlot.min.css';
import { bars } from './bars.jsx';
import { theme } from './frames.js';
import { interpolate } from './scene.js';

function chart(panel, frames, { range, width, height }) {
  return (
    <div className="chart">
      <TimeSeries frames={frames} timeRange={range} timeZone="browser" width={width} height={height} legend={panel.options.legend} />
    </div>
  );
}

function table({ options }, frames, { width, height }) {
  if (frames.length > 1) throw new Error(`${frames.length} frames, of which Grafana shows one`);
  const [frame] = frames;
  for (const { displayName } of options?.sortBy ?? []) {
    if (!frame.fields.some((field) => getFieldDisplayName(field, frame) === displayName)) throw new Error(`no column ${displayName} to sort by`);
  }
  return <div style={{ width, height }}><TableNG data={frame} width={width} height={height} sortBy={options?.sortBy} cellHeight="sm" /></div>;
}

function stat({ options, fieldConfig }, data, { part, width, height }) {
  const replaceVariables = (text, scopedVars) => interpolate(part, text, scopedVars);
  const values = getFieldDisplayValues({ data, fieldConfig, reduceOptions: options.reduceOptions, replaceVariables, theme, timeZone: 'browser' });
  const figure = ({ display }) => <BigValue {...options} value={display} width={width / values.length} height={height} count={values.length} theme={theme} />;
  return <div className="stat">{values.map(figure)}</div>;
}

export function isEmpty(panel, frames) {
  // A table may be all text.
  if (panel.type === 'table') return frames.length === 0;
  return !frames.some((frame) => frame.fields.some((field) => field.type === 'number' && field.values.some(Number.isFinite)));
}

export function panelBody(panel, frames, place) {
  const view = { timeseries: chart, barchart: bars, table, stat }[panel.type];
  if (!view) throw new Error(`unknown type of panel: ${panel.type}`);
  return view(panel, frames, place);
}
