// Stands in for Grafana's Prometheus data source, which is not among its npm packages.
import { createDataFrame, rangeUtil } from '@grafana/data';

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
export async function variableOptions(query, range) {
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
export async function queryFrames(target, scope) {
  const result = await ask(target, scope);
  if (result.length === 0) return [{ refId: target.refId, fields: [], length: 0 }];
  return target.format === 'table' ? [tableFrame(target, result)] : result.map((s) => seriesFrame(target, s, scope.range));
}

function ask(target, scope) {
  const query = scope.inQuery(target.expr);
  const { from, to } = scope.range;
  if (target.instant) return series('query', { query, time: to / 1000 });
  const step = target.interval ? rangeUtil.intervalToSeconds(scope.inQuery(target.interval)) : defaultStep(scope.range) / 1000;
  const align = (time) => Math.floor(time.unix() / step) * step;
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

function seriesFrame({ refId, legendFormat }, { labels, points }, range) {
  const config = legendFormat ? { displayNameFromDS: legendFormat.replace(/\{\{(\w+)\}\}/g, (_, name) => labels[name] ?? '') } : {};
  return createDataFrame({
    refId,
    fields: [
      { name: 'Time', type: 'time', config: { interval: defaultStep(range) }, values: points.map(([time]) => time) },
      { name: labels.__name__ ?? 'Value', type: 'number', labels, config, values: points.map(([, value]) => value) },
    ],
  });
}
