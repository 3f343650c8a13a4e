# pyperf and pyperformance, with --output results.json
formats:
  - name: pyperf
    json:
      keys: [benchmarks, version]
      match: '.benchmarks[0].runs | type == "array" and any(has("values") or has("samples") or has("warmups"))'
      distinct: true
      results: |
        # What all runs or all benchmarks share is written once, above them.
        .metadata as $shared | def metadata: $shared + .metadata + .runs[0].metadata;
        .benchmarks | (.[0] | metadata | {
            commit: .commit_id, commit_time: .commit_date, timestamp: .date, host: .hostname,
            toolchain: ([.python_implementation, (.python_version | strings | split(" ")[0]) | values] | join(" "))
          }) as $run
        | $run + (.[] | metadata as $own | ($own.unit // "second") as $unit | [.runs[] | (.values // .samples // [])[]] as $values
            | {workload: $own.name} +
              if $values == [] then {warning: "left out, since it has only warm-ups"}
              else {({second: "time", byte: "memory_bytes", integer: "count"}[$unit] // error("the unit \($unit) is not known")): $values} end)
    measures:
      time: {unit: s}
      memory_bytes: {unit: bytes}
      count: {unit: count}
