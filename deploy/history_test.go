package deploy_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

const day = 24 * time.Hour

// epoch is the midnight at which generated histories begin. They end within days
// of now, since only recent steps alert.
var epoch = time.Now().UTC().Truncate(day).Add(-32 * day)

// commitTime returns the time of commit n, at one commit a day. No commit is on a
// whole minute, so none is on the edge of a range that the tests query.
func commitTime(n int) time.Time {
	return epoch.Add(time.Duration(n)*day + 7*time.Minute + 13*time.Second)
}

func commitHash(n int) string {
	return fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, n)))
}

// A run is a generated file of line protocol. Empty labels are left out.
type run struct {
	suite, branch, toolchain, machine, tag string
	commit, attempt                        int
	measurements                           []measurement
	// hash, if set, replaces the hash that is generated from commit.
	hash string
	// warns adds a field that makes the parser emit a warning.
	warns bool
}

// A measurement is one line of a run. If a run has the same one twice, they are
// repetitions.
type measurement struct {
	group, workload, phase, field string
	value                         float64
}

func (r run) encode(t *testing.T) []byte {
	t.Helper()
	var enc lineprotocol.Encoder
	for _, m := range r.measurements {
		tags := map[string]string{
			"branch": r.branch, "toolchain": r.toolchain, "machine": r.machine, "tag": r.tag,
			"commit": cmp.Or(r.hash, commitHash(r.commit)), "commit_time": commitTime(r.commit).Format(time.RFC3339),
			"run": fmt.Sprint(r.attempt), "group": m.group, "phase": m.phase,
		}
		enc.StartLine(m.workload)
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			if tags[key] != "" {
				enc.AddTag(key, tags[key])
			}
		}
		enc.AddField(m.field, lineprotocol.MustNewValue(m.value))
		if r.warns {
			enc.AddField("remark", lineprotocol.MustNewValue("text"))
		}
		// The line's timestamp is later than the commit, to test that results get the
		// commit's time.
		enc.EndLine(commitTime(r.commit).Add(time.Duration(1+r.attempt) * time.Hour))
	}
	if err := enc.Err(); err != nil {
		t.Fatal(err)
	}
	return enc.Bytes()
}

// drop writes each run into the folder that names its suite.
func (d *daemon) drop(t *testing.T, runs ...run) {
	t.Helper()
	for _, r := range runs {
		name := fmt.Sprintf("%03d-%d.lp", r.commit, r.attempt)
		writeFile(t, filepath.Join(d.drops, r.suite, r.branch, r.machine, name), r.encode(t))
	}
}
