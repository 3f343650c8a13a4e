# One run, with phases and a timer outside their tree.
compile,workload=shader,size=200,commit=4f2a9c1e,machine=bench-01 time_ms=120,rss_kib=2048i 1772442900
compile,workload=shader,size=200,commit=4f2a9c1e,machine=bench-01,phase=front time_ms=45.5 1772442901
compile,workload=shader,size=200,commit=4f2a9c1e,machine=bench-01,phase=front/parse time_ms=12.25 1772442902
compile,workload=shader,size=200,commit=4f2a9c1e,machine=bench-01,phase=back time_ms=70 1772442903
compile,workload=shader,size=200,commit=4f2a9c1e,machine=bench-01,phase=io,parent_phase=- time_ms=300 1772442904
