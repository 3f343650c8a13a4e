// The chart is Grafana's. Its table, stat and bar chart panels are not among the
// npm packages, so plain HTML shows their text and colours.
import { formattedValueToString, getFieldDisplayName } from '@grafana/data';
import { TimeSeries } from '@grafana/ui';
import 'uplot/dist/uPlot.min.css';
import { bars } from './bars.jsx';

const isNumber = (field) => field.type === 'number';
const hasValues = (field) => isNumber(field) && field.values.some(Number.isFinite);

function chart(panel, frames, { range, width, height }) {
  return (
    <div className="chart">
      <TimeSeries frames={frames} timeRange={range} timeZone="utc" width={width} height={height} legend={panel.options.legend} />
    </div>
  );
}

function table(panel, frames) {
  if (frames.length > 1) throw new Error(`${frames.length} frames, of which Grafana shows one`);
  const [frame] = frames;
  const name = (field) => getFieldDisplayName(field, frame);
  const rows = [...Array(frame.length).keys()];
  for (const { displayName, desc } of panel.options?.sortBy ?? []) {
    const key = frame.fields.find((field) => name(field) === displayName);
    if (!key) throw new Error(`no column ${displayName} to sort by`);
    const compare = key.type === 'string' ? (a, b) => a.localeCompare(b) : (a, b) => (a ?? -Infinity) - (b ?? -Infinity) || 0;
    rows.sort((a, b) => (desc ? -1 : 1) * compare(key.values[a], key.values[b]));
  }
  const cell = (field, row) => {
    const shown = field.display(field.values[row]);
    return <td style={{ color: field.config.custom?.cellOptions && shown.color }}>{formattedValueToString(shown)}</td>;
  };
  return (
    <table>
      <thead><tr>{frame.fields.map((field) => <th>{name(field)}</th>)}</tr></thead>
      <tbody>{rows.map((row) => <tr>{frame.fields.map((field) => cell(field, row))}</tr>)}</tbody>
    </table>
  );
}

function stat(_, frames) {
  const figure = (frame, field) => {
    const shown = field.display(field.values.at(-1));
    return <div>{getFieldDisplayName(field, frame, frames)}<p style={{ color: shown.color }}>{formattedValueToString(shown)}</p></div>;
  };
  return <div className="stat">{frames.flatMap((frame) => frame.fields.filter(isNumber).map((field) => figure(frame, field)))}</div>;
}

// panelBody throws if there is nothing to show.
export function panelBody(panel, frames, place) {
  const view = { timeseries: chart, barchart: bars, table, stat }[panel.type];
  if (!view) throw new Error(`unknown type of panel: ${panel.type}`);
  // A table may be all text.
  const empty = view === table ? frames.length === 0 : !frames.some((frame) => frame.fields.some(hasValues));
  if (empty) throw new Error('no data');
  return view(panel, frames, place);
}
