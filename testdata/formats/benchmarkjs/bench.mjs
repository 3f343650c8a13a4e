import Benchmark from "benchmark";

const text = "let x = 1;".repeat(100), options = { maxTime: 0.1, minTime: 0.01 };
new Benchmark.Suite()
  .add("String#split", () => text.split(" "), options)
  .add("match 10 x 10", () => text.match(/\w+/g), options)
  .add("throws", () => text.missing(), options)
  .on("cycle", (event) => console.log(String(event.target)))
  .on("complete", function () { console.log("Fastest is " + this.filter("fastest").map("name")); })
  .run();
