// The samples beside this file are its output under Catch2 2.13 and 3.16, with
// --benchmark-samples 5.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#define CATCH_CONFIG_MAIN
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>
#endif

#include <stdexcept>
#include <string>

static int sum(int n) {
  volatile int total = 0;
  for (int i = 0; i < n; i++) total = total + i;
  return total;
}

TEST_CASE("Sums") {
  int n = GENERATE(10, 1000);
  BENCHMARK("sum " + std::to_string(n)) { return sum(n); };
}

TEST_CASE("Names: of a test case that is so long that the console has to wrap it onto a second line") {
  SECTION("outer") {
    SECTION("inner") {
      BENCHMARK("a name that is wrapped between two of its words") { return sum(10); };
      BENCHMARK("a_name_that_is_wrapped_inside_its_only_word") { return sum(20); };
      BENCHMARK("lookup/std::unordered_map<std::string,std::vector<int>>/1000") { return sum(30); };
    }
  }
}

TEST_CASE("Faults") {
  BENCHMARK("before") { return sum(10); };
  WARN("a message between two rows");
  BENCHMARK("after") { return sum(10); };
  BENCHMARK("throws") { return sum(10) ? throw std::runtime_error("no input") : 0; };
}
