# Julia's BenchmarkTools.save("results.json", run(suite))
formats:
  - name: benchmarktools
    json:
      keys: [Julia, BenchmarkTools]
      match: 'any(.[1] | .. | strings; endswith("Trial") or endswith("TrialEstimate"))'
      distinct: true
      results: |
        def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
        def stddev: (add / length) as $mean | (map(. - $mean | . * .) | add) / (length - 1) | sqrt;
        def benchmarks($path):
          (.[0] | ltrimstr("BenchmarkTools.")) as $type | .[1]
          | if $type == "BenchmarkGroup" then .data | to_entries[] | .key as $key | .value | arrays | benchmarks($path + [$key])
            else {workload: ($path | join("/") | if . == "" then "benchmark" end)} +
              if $type | IN("Trial", "TrialEstimate") | not then {warning: "left out a \($type), which is no measurement"}
              elif .times == [] then {failure: "left out, since it has no times"}
              else
                # The median and the deviation of a quick function say as much as its 10,000 times.
                (.times // .time | if type == "array" and length > 1000 then {time: median, stddev: stddev} else {time: .} end),
                {allocated_bytes: .memory, allocations: .allocs}
              end
            end;
        {toolchain: "Julia \(.[0].Julia)"} + (.[1][] | benchmarks([]))
    measures:
      time: {unit: ns}
      allocated_bytes: {unit: bytes}
      allocations: {unit: allocations}

  # The parameters that tune! has found.
  - name: benchmarktools
    json:
      keys: [Julia, BenchmarkTools]
      match: 'any(.[1] | .. | strings; endswith("Parameters"))'
      companion: true
