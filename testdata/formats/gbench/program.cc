// The program that wrote the samples beside it:
//
//   g++ -O2 program.cc -lbenchmark -lpthread -o program
//   ./program --benchmark_min_time=0.01 --benchmark_out=repetitions.json \
//     --benchmark_context=commit=4f2a9c1e,compiler=gcc-12
//   ./program --benchmark_min_time=0.01 --benchmark_out=aggregates.json \
//     --benchmark_filter=Copy --benchmark_repetitions=3 --benchmark_report_aggregates_only
//   ./program --benchmark_min_time=0.01 --benchmark_context=commit=4f2a9c1e,compiler=gcc-12 > console.txt 2>&1
//   ./program --benchmark_min_time=0.01 --benchmark_filter='Copy|Counters' --benchmark_repetitions=3 \
//     --benchmark_report_aggregates_only --benchmark_counters_tabular --benchmark_color=true > tabular.txt
//   ./program --benchmark_min_time=0.01 --benchmark_filter='Copy|Sum|Failing' --benchmark_repetitions=2 \
//     --benchmark_out=reporter.csv --benchmark_out_format=csv
//
// Only host_name was changed afterwards.

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

static void Copy(benchmark::State& state) {
  std::vector<char> from(state.range(0), 'x'), to(from.size());
  for (auto _ : state) {
    std::memcpy(to.data(), from.data(), from.size());
    benchmark::DoNotOptimize(to.data());
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * from.size());
}
BENCHMARK(Copy)->Arg(4096);

static void Sum(benchmark::State& state) {
  std::vector<int> terms(state.range(0), 1);
  for (auto _ : state) {
    benchmark::DoNotOptimize(std::accumulate(terms.begin(), terms.end(), 0));
  }
  state.SetItemsProcessed(state.iterations() * terms.size());
  state.SetComplexityN(terms.size());
}
BENCHMARK(Sum)->Arg(256)->Arg(1024)->Unit(benchmark::kMicrosecond)->Complexity(benchmark::oN);

static void Counters(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(state.iterations());
  state.counters["tokens"] = 2100;
  state.counters["misses"] = 0;  // Its coefficient of variation is NaN.
  state.counters["speedup"] = INFINITY;
}
BENCHMARK(Counters)->Repetitions(3);

static void Failing(benchmark::State& state) { state.SkipWithError("no input file"); }
BENCHMARK(Failing);

BENCHMARK_MAIN();
