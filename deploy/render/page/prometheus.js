// Stands in for Grafana's Prometheus data source, which is not among its npm packages.
import { createDataFrame, rangeUtil } from '@grafana/data';
import { interpolate, rangeOf } from './scene.js';

const escapeRegex = (value) => value.replaceAll('\\', '\\\\\\\\').replace(/[$^*{}[\]'+?.()|]/g, '\\\\$&');

// fill puts the variables into a query. One that can have several values is a regular expression.
function fill(query, part) {
  const { from, to } = rangeOf(part);
  const seconds = Math.round((to - from) / 1000);
  const text = interpolate(part, query, { __range: { value: `${seconds}s` }, __range_s: { value: seconds } }, (value, { multi, includeAll }) => {
    if (!multi && !includeAll) return value;
    const escaped = [value].flat().map(escapeRegex);
    return escaped.length === 1 ? escaped[0] : `(${escaped.join('|')})`;
  });
  const [unknown] = text.match(/\$\{?[a-z_]\w*/) ?? [];
  if (unknown) throw new Error(`unknown variable ${unknown}`);
  return text;
}

async function get(route, parameters) {
  const form = new URLSearchParams(parameters);
  const response = route.startsWith('label/') ? fetch(`/api/v1/${route}?${form}`) : fetch(`/api/v1/${route}`, { method: 'POST', body: form });
  const reply = await (await response).json();
  if (reply.status !== 'success') throw new Error(`${reply.error}, in ${JSON.stringify(parameters)}`);
  return reply.data;
}

// series gives vectors and matrices one shape, with times in milliseconds.
async function series(route, parameters) {
  const { result } = await get(route, parameters);
  return result.map((s) => ({ labels: s.metric, points: (s.values ?? [s.value]).map(([t, v]) => [Math.round(t * 1000), Number(v.replace('Inf', 'Infinity'))]) }));
}

// variableOptions answers the query of a variable.
export async function variableOptions(written, part) {
  const query = fill(written, part), range = rangeOf(part);
  const [, selector, label] = query.match(/^label_values\((.+), (\w+)\)$/s) ?? [];
  if (label) return get(`label/${label}/values`, { 'match[]': selector, start: range.from.unix(), end: range.to.unix() });

  const [, expr] = query.match(/^query_result\((.+)\)$/s) ?? [];
  if (!expr) throw new Error(`unknown kind of variable query: ${query}`);
  const result = await series('query', { query: expr, time: range.to / 1000 });
  return result.map(({ labels: { __name__ = '', ...labels }, points: [[time, value]] }) => {
    const pairs = Object.entries(labels).map(([name, text]) => `${name}="${text}"`);
    return `${__name__}{${pairs.join(', ')}} ${value} ${time}`;
  });
}

// queryFrames answers one of a panel's queries.
export async function queryFrames(target, part) {
  const result = await ask(target, part);
  if (result.length === 0) return [{ refId: target.refId, fields: [], length: 0 }];
  return target.format === 'table' ? [tableFrame(target, result)] : result.map((s) => seriesFrame(target, s, part));
}

function ask(target, part) {
  const query = fill(target.expr, part);
  const { from, to } = rangeOf(part);
  if (target.instant) return series('query', { query, time: to / 1000 });
  const step = rangeUtil.intervalToSeconds(fill(target.interval, part));
  // The steps are aligned in the viewer's time zone.
  const offset = -60 * new Date().getTimezoneOffset();
  const align = (time) => Math.floor((time.unix() + offset) / step) * step - offset;
  return series('query_range', { query, start: align(from), end: align(to), step });
}

// defaultStep is in milliseconds, for a panel a thousand pixels wide.
const defaultStep = (range) => rangeUtil.calculateInterval(range, 1000).intervalMs;

function tableFrame({ refId }, result) {
  const rows = result.flatMap(({ labels, points }) => points.map(([Time, Value]) => ({ Time, Value, ...labels })));
  rows.sort((a, b) => a.Time - b.Time);
  const column = (name, type) => ({ name, type, values: rows.map((row) => row[name] ?? '') });
  const labels = [...new Set(result.flatMap((s) => Object.keys(s.labels)))].sort();
  return createDataFrame({ refId, fields: [column('Time', 'time'), ...labels.map((name) => column(name, 'string')), column('Value', 'number')] });
}

function seriesFrame({ refId, legendFormat, interval }, { labels, points }, part) {
  const config = legendFormat ? { displayNameFromDS: interpolate(part, legendFormat).replace(/\{\{(\w+)\}\}/g, (_, name) => labels[name] ?? '') } : {};
  return createDataFrame({
    refId,
    fields: [
      { name: 'Time', type: 'time', config: { interval: interval ? rangeUtil.intervalToMs(fill(interval, part)) : defaultStep(rangeOf(part)) }, values: points.map(([time]) => time) },
      { name: labels.__name__ ?? 'Value', type: 'number', labels, config, values: points.map(([, value]) => value) },
    ],
  });
}
