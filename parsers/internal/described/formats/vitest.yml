# vitest bench --outputJson results.json
formats:
  - name: vitest
    json:
      keys: [files]
      match: '.files | type == "array" and any(has("filepath") and has("groups"))'
      distinct: true
      results: |
        .files[].groups[] | (.fullName / " > ") as $path
        | .benchmarks[] | {group: $path[0], workload: ($path[1:] + [.name] | join(" > "))} + (
          if .mean == null then {failure: "left out, since it failed or did not run"} else
            # Older versions give no median.
            {time: (.median // .mean), stddev: (if .sampleCount == 1 then null else .sd end)},
            {mean_time: .mean, p75_time: .p75, p99_time: .p99, "p99.5_time": .p995, "p99.9_time": .p999}
          end)
    measures:
      time: {unit: ms}
      mean_time: {unit: ms}
      p75_time: {unit: ms}
      p99_time: {unit: ms}
      p99.5_time: {unit: ms}
      p99.9_time: {unit: ms}
