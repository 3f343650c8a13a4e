// Stands in for Grafana's bar chart, which is not among its npm packages.
import { formattedValueToString, getFieldDisplayName, getFieldSeriesColor } from '@grafana/data';
import { theme } from './frames.js';

// In pixels, around the plot.
const left = 64, top = 10, below = 70;

export function bars({ options }, frames, { width, height }) {
  if (frames.length > 1) throw new Error(`${frames.length} frames, which are not joined`);
  const [frame] = frames;
  const axis = frame.fields.find((field) => field.name === options.xField);
  if (!axis) throw new Error(`no field ${options.xField} for the axis`);
  const parts = frame.fields.filter((field) => field.type === 'number');
  const color = (field) => getFieldSeriesColor(field, theme).color;

  const stack = (row, fields) => fields.reduce((sum, field) => sum + (field.values[row] ?? 0), 0);
  const highest = Math.max(...axis.values.map((_, row) => stack(row, parts)));
  const y = (value) => top + (height - top - below) * (1 - value / highest);
  const slot = (width - left) / frame.length;

  const tick = (value) => <text x={left - 6} y={y(value) + 4} textAnchor="end">{formattedValueToString(parts[0].display(value))}</text>;
  const bar = (label, row) => (
    <g transform={`translate(${left + slot * (row + 0.5)})`}>
      {parts.map((field, i) => {
        const [lower, upper] = [i, i + 1].map((n) => y(stack(row, parts.slice(0, n))));
        const across = slot * options.barWidth;
        return <rect x={-across / 2} width={across} y={upper} height={lower - upper} fill={color(field)} fillOpacity={field.config.custom.fillOpacity / 100} />;
      })}
      <text textAnchor="end" transform={`translate(4 ${y(0) + 14}) rotate(${options.xTickLabelRotation})`}>{label}</text>
    </g>
  );
  return (
    <>
      <svg width={width} height={height - 24}>{[0, highest / 2, highest].map(tick)}{axis.values.map(bar)}</svg>
      <div>{parts.map((field) => <span><b style={{ color: color(field) }}> ▬ </b>{getFieldDisplayName(field, frame)}</span>)}</div>
    </>
  );
}
