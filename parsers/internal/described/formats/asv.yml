# The files in the results folder of airspeed velocity
formats:
  - name: asv
    json:
      keys: [commit_hash, params, results]
      results: |
        def list: if type == "array" then . else [.] end;
        # Version 2 has a row under result_columns, and version 1 an object or the result alone.
        def row($columns):
          if $columns and type == "array" then . as $row | [range([$columns, $row | length] | min) | {($columns[.]): $row[.]}] | add
          elif type == "object" then . else {result: .} end;
        # The last parameter changes fastest. An object's address changes from run to run.
        def arguments($i):
          reduce (reverse[]) as $values ({$i, all: []};
            {i: (.i / ($values | length) | floor), all: ([$values[.i % ($values | length)]] + .all)})
          | .all | map(tostring | if contains(" at 0x") then gsub(" at 0x[0-9a-fA-F]+"; "") end) | join(", ");
        def measure:
          split(".")[-1]
          | if test("^(time(raw)?_|Time(raw)?[A-Z_])") then "time" elif test("^(mem_|Mem[A-Z_])") then "size_bytes"
            elif test("^(peakmem_|PeakMem[A-Z_])") then "peak_rss_bytes" elif test("^(track_|Track[A-Z_])") then "tracked"
            else null end;

        .result_columns as $columns | (.results | map_values(row($columns))) as $rows
        | {
            commit: .commit_hash, commit_time: .date, host: .params.machine,
            timestamp: ([.started_at[]?, $rows[].started_at | numbers] | min),
            toolchain: (.env_name // (["py\(.python)", (.requirements // {} | to_entries[] | .key + (.value // ""))] | join("-")))
          } as $run
        | $run + ($rows | keys[] as $name | .[$name] | . as {$params, $samples}
            # Only a timing has statistics, whatever name it has been given.
            | (($name | measure) // (select(.stats_repeat // .stats | list | any) | "time") // "tracked") as $measure
            | (reduce $params[]? as $values (1; . * ($values | length))) as $n
            | .result | list | (length == $n) as $fits | range(length) as $i | .[$i]
            | {workload: (if $fits and ($params | length > 0) then "\($name)(\($params | arguments($i)))" else $name end)} +
              if . == null then {failure: "left out, since it failed"}
              elif $fits | not then {warning: "left out, since its results do not fit its parameters"}
              elif type != "number" then {warning: "left out, since it is no number"}
              elif isnan then empty # It was skipped.
              else {($measure): (($samples[$i]? | arrays | select(length > 0)) // .)} end)
    measures:
      time: {unit: s}
      size_bytes: {unit: bytes}
      peak_rss_bytes: {unit: bytes}
      tracked: {unit: value}

  # machine.json and benchmarks.json
  - name: asv
    json:
      keys: [version]
      match: |
        (.version | IN(1, 2)) and (del(.version)
          | (.machine | type == "string") and all(type == "string") or length > 0 and all(has("param_names")))
      companion: true
