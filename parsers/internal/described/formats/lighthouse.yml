# lighthouse URL --output json, and the lhr-*.json of Lighthouse CI
formats:
  - name: lighthouse
    json:
      keys: [lighthouseVersion, audits]
      results: |
        {
          group: (.configSettings | .formFactor // .emulatedFormFactor),
          # Lighthouse CI serves a folder on another port each time.
          workload: (.requestedUrl // .finalDisplayedUrl | sub("(?<host>//(localhost|127\\.0\\.0\\.1)):[3-6][0-9]{4}\\b"; .host)),
          toolchain: "Lighthouse \(.lighthouseVersion)", timestamp: .fetchTime
        } + if (.runtimeError.code // "NO_ERROR") != "NO_ERROR" then {failure: (.runtimeError | "\(.code): \(.message)")} else
          {warning: .runWarnings[]?},
          (.categories[]? | {measure: "\(.id | gsub("-"; "_"))_score", value: .score, unit: "ratio", better: "higher"}),
          # The other audits estimate what a change would save.
          (("first-contentful-paint", "largest-contentful-paint", "speed-index", "total-blocking-time", "interactive",
            "max-potential-fid", "interaction-to-next-paint", "server-response-time", "mainthread-work-breakdown", "bootup-time",
            "cumulative-layout-shift", "total-byte-weight", "dom-size") as $id
            | .audits[$id] | values
            | if .scoreDisplayMode == "error" then {failure: "\($id) is left out: \(.errorMessage)"} else
                {measure: ($id | gsub("-"; "_")), value: (.numericValue // (.rawValue | numbers)), better: "lower",
                 unit: ({"cumulative-layout-shift": "ratio", "total-byte-weight": "bytes", "dom-size": "count"}[$id] // "ms")}
              end)
        end
