import http from 'k6/http';
import { check } from 'k6';
import { Counter, Rate, Trend } from 'k6/metrics';

export const options = { iterations: 20, thresholds: { http_req_failed: ['rate<0.01'] } };
const errors = new Counter('errors'), hits = new Rate('cache_hits'), wait = new Trend('wait', true), items = new Trend('items');

export default function () {
  const r = http.get('http://127.0.0.1:18473/' + (__ITER % 4 ? '' : 'missing'));
  if (!check(r, { ok: (r) => r.status === 200 })) errors.add(1);
  hits.add(__ITER % 2);
  wait.add(r.timings.waiting);
  items.add(__ITER);
}

export const handleSummary = (data) => ({ 'handled.json': JSON.stringify(data) });
