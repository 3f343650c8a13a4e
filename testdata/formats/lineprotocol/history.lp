fib,commit=4f2a9c1e time_us=410,instructions=90210i 1772442900000
fib,commit=4f2a9c1e time_us=430,instructions=90210i 1772442960000
fib,commit=4f2a9c1e time_us=415,instructions=90210i 1772443020000
fib,commit=9b07d3aa time_ms=0.52,instructions=99100i 1772524800000
serve,commit=9b07d3aa,better=higher score=7.5,requests_per_second=1200 1772524860000
