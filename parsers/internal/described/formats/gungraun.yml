# Gungraun and Iai-Callgrind, with --output-format=json or --save-summary=json
formats:
  - name: gungraun
    json:
      keys: [module_path, function_name, benchmark_exe]
      distinct: true
      results: |
        # Each version of the schema has the total over threads and processes in another place.
        def totals:
          (.callgrind_summary | values | {tool: "Callgrind", metrics: (.callgrind_run.total.summary // .summaries[0].events)}),
          (.tool_summaries[]? | {tool, metrics: (.summaries | objects | .total[]?)}),
          (.profiles[]? | {tool, metrics: (.data.total.metrics // (.summaries.total.summary | objects | .[]) // null)});
        # The value of the run before is on the right.
        def new: .new // .values.new // (.metrics | .Left // .Both[0]) | if type == "object" then .Int // .Float end;
        # These are the names that the console gives.
        def name:
          {Ir: "instructions", L1hits: "l1_hits", LLhits: "ll_hits", TotalRW: "total_read_write", LLMissRate: "ll_miss_rate",
           LLHitRate: "ll_hit_rate", AtTGmaxBytes: "at_t_gmax_bytes", AtTGmaxBlocks: "at_t_gmax_blocks",
           AtTEndBytes: "at_t_end_bytes", AtTEndBlocks: "at_t_end_blocks"}[.]
          // (gsub("(?<a>[a-z0-9])(?<b>[A-Z])"; "\(.a)_\(.b)") | ascii_downcase);

        {group: (.module_path | split("::")[0]), workload: ("\(.module_path) " + ([.id, .details] - [null, ""] | join(":")) | rtrimstr(" "))} + (
          totals | (.tool | ascii_downcase + "_" | ltrimstr("callgrind_")) as $prefix
          | if .metrics | length == 0 then {warning: "\(.tool) gives no total"} else
              .metrics | to_entries[] | {measure: ($prefix + (.key | name)), value: (.value | new)} +
                if .key | endswith("Bytes") then {unit: "bytes"}
                elif .key | endswith("HitRate") then {unit: "%"}
                elif .key | endswith("MissRate") then {unit: "%", better: "lower"}
                else {unit: "count", better: "lower"} end
            end)
    root: [gungraun, iai]
