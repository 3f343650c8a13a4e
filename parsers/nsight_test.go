package parsers_test

import (
	"testing"

	"github.com/benchtail/benchtail/parsers"
)

func TestNsight(t *testing.T) {
	const rate = "pcie__read_bytes.sum\t4e+07\npcie__read_bytes.sum.per_second\t"
	const bytes = "nsight\ngpu_frame pcie__read_bytes.sum 40000000 bytes\n"
	const perSecond = "gpu_frame pcie__read_bytes.sum.per_second 2000000000 bytes_per_second\n"
	const stats = `{"variant":"a","run_count":2,"gpu_frame_ms":{"median":20,"stddev":1}}`
	frame := map[string]string{"FRAME.xls": "GPU frame time\t20"}
	runCases(t, []parseCase{
		{name: "frame alone", in: "GPU frame time\t20,5", want: "nsight\ngpu_frame time 0.0205 seconds lower\nunterminated"},
		{name: "scale from the frame", in: rate + "2000\n", sidecars: frame, want: bytes + perSecond},
		{name: "scale from a clock", in: rate + "2\ngpc__cycles_elapsed.avg\t3e+07\ngpc__cycles_elapsed.avg.per_second\t1.5\n", want: bytes + perSecond + `gpu_frame gpc__cycles_elapsed.avg 30000000 items
			gpu_frame gpc__cycles_elapsed.avg.per_second 1500000000 items_per_second`},
		{name: "scale unknown", in: rate + "2\n", want: bytes +
			"warning: line 2: left out pcie__read_bytes.sum.per_second: its scale is not stated, and cannot be told without pcie__read_bytes.sum and the frame time"},
		{name: "two prefixes agree", in: "A.x__n.sum\t2\nB.C.x__n.sum\t2\n", want: "nsight\ngpu_frame x__n.sum 2 items"},
		{name: "two prefixes differ", in: "A.x__n.sum\t2\nB.C.x__n.sum\t3\n", want: `
			nsight
			gpu_frame A.x__n.sum 2 items
			gpu_frame B.C.x__n.sum 3 items
			warning: x__n.sum has other values under other prefixes, which were kept`},
		{name: "throwaway host", in: "GPU frame time\t20\n", sidecars: map[string]string{"REPRO_INFO.xls": "Computer Name\tfv-az1\nDevice Name\tRTX\nGPU Clocks\tUnaltered\n"},
			want: "nsight machine=RTX\ngpu_frame time 0.02 seconds lower\nwarning: the GPU's clocks were not locked, so times may be noisy"},
		{name: "summary alone", in: stats, want: "nsight\ngpu_frame time 0.02 seconds lower ±0.05"},
		{name: "summary above exports", in: stats, sidecars: map[string]string{"run01/gpu-trace/BASE/FRAME.xls": ""}, cause: parsers.ErrCompanion},
		{name: "summary beside its rows", in: stats, sidecars: map[string]string{"summary.csv": "run,gpu_frame_ms\n1,20\n"}, cause: parsers.ErrCompanion},
		{name: "a script's own table", in: "name\tms\nGPU frame time\t20\n", want: "csv\nGPU frame time time 0.02 seconds lower"},
	})
}
