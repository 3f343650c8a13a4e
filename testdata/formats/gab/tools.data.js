window.BENCHMARK_DATA = {
  "lastUpdate": 1772446504000,
  "entries": {
    "go": [{
      "commit": {"id": "aaaaaaa", "timestamp": "2026-03-02T11:00:00+01:00"}, "date": 1772446501000, "tool": "go",
      "benches": [
        {"name": "BenchmarkLex (forge/lex)", "value": 50, "unit": "ns/op\t 16 B/op\t 2 allocs/op", "extra": "9 times\n4 procs"},
        {"name": "BenchmarkLex (forge/lex) - ns/op", "value": 50, "unit": "ns/op", "extra": "9 times\n4 procs"},
        {"name": "BenchmarkLex (forge/lex) - B/op", "value": 16, "unit": "B/op", "extra": "9 times\n4 procs"},
        {"name": "BenchmarkWalk", "value": 80, "unit": "ns/op", "extra": "9 times"},
        {"name": "BenchmarkWalk", "value": 30, "unit": "ns/op", "extra": "9 times\n4 procs"}
      ]
    }],
    "python": [{
      "commit": {"id": "aaaaaaa"}, "date": 1772446502000, "tool": "pytest",
      "benches": [{"name": "test_lex.py::test_scan[2]", "value": 400, "unit": "iter/sec", "range": "stddev: 0.1"}]
    }, {
      "commit": {"id": "aaaaaaa"}, "date": 1772446503000, "tool": "pytest",
      "benches": [{"name": "test_lex.py::test_scan[2]", "value": 500, "unit": "iter/sec"}, {"value": {}, "unit": 3}]
    }],
    "c++": [{
      "commit": {"id": "aaaaaaa"}, "date": 1772446504000, "tool": "googlecpp",
      "benches": [
        {"name": "lex_mean", "value": 11, "unit": "us/iter"},
        {"name": "lex_median", "value": 10, "unit": "us/iter"},
        {"name": "lex_stddev", "value": 2, "unit": "us/iter"},
        {"name": "link", "value": 0, "unit": "ns/iter"}
      ]
    }]
  }
}
