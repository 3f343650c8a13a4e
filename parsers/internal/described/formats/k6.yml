# k6 run --summary-export results.json, or the data that handleSummary is given
formats:
  - name: k6
    json:
      keys: [root_group, metrics]
      results: &results |
        def base: .name | split("{")[0];
        def bad: base | test("error|fail|dropped|timeout"; "i");
        # The export says neither what type a metric has, nor what it holds.
        def exported:
          {name, values: .} | .type = (.values | if has("passes") then "rate" elif has("rate") then "counter"
            elif has("value") then "gauge" else "trend" end)
          | .contains = (base | if test("^data_(sent|received)$") then "data"
            elif test("^(http_req_\\w+|(iteration|group|grpc_req|ws_session|browser_http_req)_duration|ws_(connecting|ping)|browser_web_vital_(fcp|fid|inp|lcp|ttfb))$")
            then "time" else "default" end);
        # The newest shape has no rate of a counter, and splits the checks into three.
        def metrics:
          if has("metrics") then .metrics | to_entries[] | .value + {name: .key} | if has("values") then . else exported end
          else .config.duration as $seconds | .results
            | (.metrics[]? | if .type == "counter" and $seconds > 0 then .values.rate //= .values.count / $seconds end),
              (.checks.metrics[]? | select(.name == "checks_succeeded") | .name = "checks")
          end;
        def ratio: .values | select((.total // ((.passes // 1) + (.fails // 0))) > 0) | .rate // .value;
        def trend:
          .contains as $holds | .values | with_entries(select(.key | test("^(avg|min|med|max|p\\(?[0-9.]+\\)?)$")))
          # A trend that was given no value is all zeros.
          | select(any(. != 0)) | to_entries[]
          | ({med: "median", avg: "mean"}[.key] // (.key | gsub("[()]"; ""))) as $statistic | {value} +
            if $holds == "time" then {measure: ($statistic + "_time" | ltrimstr("median_")), unit: "ms"}
            elif $holds == "data" then {measure: "\($statistic)_bytes", unit: "bytes"}
            else {measure: $statistic, unit: "value"} end;
        def counter:
          if bad then {failures: .values.count, failures_per_second: .values.rate}
          elif .contains == "data" then {transferred_bytes: .values.count}
          elif base | IN("http_reqs", "iterations") then {items_per_second: .values.rate}
          else {count: .values.count, count_per_second: .values.rate} end;

        [metrics] | sort_by(.name) | (first(.[] | select(.name == "http_req_failed") | ratio) // 0) as $failed
        | (select($failed == 1) | {failure: "every request failed, so the times and the rates are left out"}),
          (select(0 < $failed and $failed < 1)
            | {warning: "\($failed * 10000 | ceil / 100)% of the requests failed, and count in the times and the rates"}),
          (.[] | {workload: .name} +
            if .type == "rate" then
              if base == "checks" then {failure_ratio: (1 - ratio)} elif bad then {failure_ratio: ratio} else {ratio: ratio} end
            elif $failed == 1 and (bad | not) then empty
            elif .type == "trend" then trend
            elif .type == "counter" then counter
            else select(base | IN("vus", "vus_max") | not) | {last: .values.value} end)
    measures: &measures
      failure_ratio: {unit: ratio, better: lower}
      failures: {unit: count, better: lower}
      failures_per_second: {unit: 1/s, better: lower}
      items_per_second: {unit: 1/s}
      transferred_bytes: {unit: bytes, better: neither}
      count: {unit: count}
      count_per_second: {unit: 1/s, better: neither}
      ratio: {unit: ratio}
      last: {unit: value}

  # The shape of --new-machine-readable-summary.
  - name: k6
    json:
      keys: [version, metadata, results]
      match: '.metadata | has("k6Version") or has("k6_version")'
      results: *results
    measures: *measures
