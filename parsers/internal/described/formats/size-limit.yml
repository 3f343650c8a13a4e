# size-limit --json
formats:
  - name: size-limit
    json:
      keys: [name]
      match: |
        type == "array" and any(.size // .running | type == "number")
        and (any(has("sizeLimit")) or all(keys - ["name", "passed", "size", "running", "loading"] == []))
      distinct: true
      results: |
        .[] | {workload: .name} + (
          # A size of 0 means that the path has matched no file.
          if .size == 0 then {failure: "left out, since it has no size"}
          else {size_bytes: .size, running_time: .running, loading_time: .loading} end,
          (select(.name | test("[.-][0-9a-f]{8,}\\."))
            | {workload: null, warning: "a name holds a hash, so each build starts new tracks: give the check a name"}))
    measures:
      size_bytes: {unit: bytes}
      running_time: {unit: s}
      loading_time: {unit: s}
