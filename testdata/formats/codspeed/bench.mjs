import { Bench } from "tinybench"; import { withCodSpeed } from "@codspeed/tinybench-plugin";
const b = withCodSpeed(new Bench({ time: 50 }));
b.add("parse json", () => JSON.parse('{"a":[1,2,3]}')).add("join[64]", () => Array(64).fill("x").join());
await b.run();
