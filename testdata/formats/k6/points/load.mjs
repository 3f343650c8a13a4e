import http from "k6/http";
import { check } from "k6";
import { Trend } from "k6/metrics";

export const options = { iterations: 4 };
const size = new Trend("body_size");

export default function () {
  const response = http.get(__ENV.SERVER + (__ITER == 3 ? "/broken" : "/compile"));
  check(response, { "is ok": (r) => r.status == 200 });
  size.add(response.body.length);
}
