// Makes the client requests that CodSpeed's integrations make under callgrind.
#include <valgrind/callgrind.h>

static volatile long sink;

static void measure(const char *uri, long n) {
  CALLGRIND_ZERO_STATS;
  CALLGRIND_START_INSTRUMENTATION;
  for (long i = 0; i < n; i++) sink += i;
  CALLGRIND_STOP_INSTRUMENTATION;
  CALLGRIND_DUMP_STATS_AT(uri);
}

int main(void) {
  CALLGRIND_DUMP_STATS_AT("Metadata: forge-bench 1.0.0");
  measure("benches/lex.rs::lex::sum[(1000, 4)]", 1000);
  measure("benches/link.rs::sum", 50);
}
