package deploy_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

const (
	// victoriaFlush is longer than VictoriaMetrics takes to write a sample to disk.
	victoriaFlush = 15 * time.Second
	// killsPerRound is how many times the daemon is killed between two comparisons of
	// the servers with the ledger.
	killsPerRound = 25
	runsPerBurst  = 4
	// commitsPerSuite keeps a long test's history within a month.
	commitsPerSuite = 10
)

func numberFromEnv(t *testing.T, name, otherwise string) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
	if err != nil || n < 1 {
		t.Fatalf("%s must be a positive number", name)
	}
	return n
}

// A faultTest is a daemon that sends to three servers, each behind a proxy that
// injects faults. The seed fixes the sequence of faults, but not their timing
// relative to the daemon's work.
type faultTest struct {
	*daemon
	random  *rand.Rand
	flags   []string
	servers []*tsdb
	proxies []*faultProxy

	runs []run
	// unacknowledged holds the uploads that got no answer. Only these are repeated, so
	// that a repeat cannot hide the loss of an acknowledged one.
	unacknowledged []run
	// dropped has the files in the drop folder, by commit.
	dropped map[string]string
	counts  map[string]int
}

func TestNoSampleIsLostOrDoubledByFaults(t *testing.T) {
	t.Parallel()
	kills, seed := numberFromEnv(t, "BENCHTAIL_KILLS", "9"), uint64(numberFromEnv(t, "BENCHTAIL_SEED", "1"))
	o := &faultTest{random: rand.New(rand.NewPCG(seed, 1)), servers: startAllKinds(t), dropped: map[string]string{}, counts: map[string]int{}}
	var sinks []sinkSettings
	for _, db := range o.servers {
		p := startFaultProxy(t, db.url, o.random.Uint64())
		o.proxies, sinks = append(o.proxies, p), append(sinks, db.reachedAt(p.url))
	}
	o.daemon, o.flags = plainBuild.newDaemon(t), withSinks(t, victoriaFlush, sinks...)
	o.start(t, o.flags...)

	daemonKills := shuffled(o.random, o.killDuringDrops, o.killDuringUploads, o.killDuringSend)
	outages := o.outages()
	for done := 0; done < kills; {
		for _, p := range o.proxies {
			p.setFaults(true, 0)
		}
		for range min(killsPerRound, kills-done) {
			// These runs reach the servers just before the outage, so they may not be on disk
			// yet.
			o.deliverSome(t)
			restore := outages()(t)
			daemonKills()(t)
			o.start(t, o.flags...)
			restore()
			done++
		}
		o.settle(t)
	}

	t.Logf("seed %d, %d kills, %d runs, %d samples: %v", seed, kills, len(o.runs), len(historyOf(o.runs...)), o.counts)
	for i, p := range o.proxies {
		counts := p.faultCounts()
		t.Logf("requests to %s: %v", o.servers[i].name, counts)
		for _, f := range randomFaults {
			o.counts[string(f)] += counts[f]
		}
	}
	for _, f := range randomFaults {
		if o.counts[string(f)] == 0 {
			t.Errorf("no request met the fault %q", f)
		}
	}
}

// shuffled returns a function that yields all items in a random order, and then
// starts over in a new order.
func shuffled[T any](random *rand.Rand, items ...T) func() T {
	var order []int
	return func() T {
		if len(order) == 0 {
			order = random.Perm(len(items))
		}
		item := items[order[0]]
		order = order[1:]
		return item
	}
}

// An outage stops a server, and returns a function that starts it again.
type outage func(*testing.T) (restore func())

func (o *faultTest) outages() func() outage {
	var all []outage
	for _, db := range o.servers {
		all = append(all,
			func(*testing.T) func() { return func() {} },
			func(t *testing.T) func() {
				o.counts["kills of "+db.name]++
				db.kill()
				return func() { db.start(t) }
			},
			func(t *testing.T) func() {
				o.counts["restarts of "+db.name]++
				db.terminate(t)
				return func() { db.start(t) }
			})
	}
	return shuffled(o.random, all...)
}

func (o *faultTest) burst() []run {
	for range runsPerBurst {
		n := len(o.runs)
		o.runs = append(o.runs, awkwardRun(fmt.Sprint("suite ", n/commitsPerSuite), n%commitsPerSuite, n))
	}
	return o.runs[len(o.runs)-runsPerBurst:]
}

// deliverSome uploads runs, and gives a sink a moment to send them.
func (o *faultTest) deliverSome(t *testing.T) {
	t.Helper()
	o.uploadAll(t, o.burst())
	db := o.servers[o.random.IntN(len(o.servers))]
	for deadline := time.Now().Add(2 * time.Second); o.sink(t, db.kind).Pending > 0 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
}

func (o *faultTest) killDuringDrops(t *testing.T) {
	t.Helper()
	o.counts["kills during drops"]++
	for _, r := range o.burst() {
		path := filepath.Join(o.drops, r.suite, r.hash+".lp")
		writeFile(t, path, r.encode(t))
		o.dropped[r.hash] = path
		// Random delays leave each file at a different stage when the kill comes.
		time.Sleep(time.Duration(o.random.IntN(150)) * time.Millisecond)
	}
	listed := o.daemon.runs(t)
	o.kill()
	// A run that the daemon has listed must survive the kill. Remove its file, so that
	// reading it again cannot hide a loss.
	for _, r := range listed {
		if path, ok := o.dropped[r.Commit]; ok {
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
			delete(o.dropped, r.Commit)
		}
	}
}

func (o *faultTest) killDuringUploads(t *testing.T) {
	t.Helper()
	o.counts["kills during uploads"]++
	runs := o.burst()
	var (
		uploads  sync.WaitGroup
		errs     = make([]error, len(runs))
		finished = make(chan struct{}, len(runs))
	)
	for i, r := range runs {
		body := r.encode(t)
		uploads.Go(func() {
			errs[i] = o.upload(r.suite, body)
			finished <- struct{}{}
		})
	}
	for range 1 + o.random.IntN(len(runs)-1) {
		<-finished
	}
	o.kill()
	uploads.Wait()
	for i, err := range errs {
		if err != nil {
			o.counts["uploads cut off"]++
			o.unacknowledged = append(o.unacknowledged, runs[i])
		}
	}
}

func (o *faultTest) killDuringSend(t *testing.T) {
	t.Helper()
	o.counts["kills during sends"]++
	i := o.random.IntN(len(o.servers))
	if o.servers[i].hasExited() {
		i = (i + 1) % len(o.servers)
	}
	taken := o.proxies[i].holdNextWrite()
	o.uploadAll(t, o.burst())
	select {
	case <-taken:
	case <-time.After(waitTimeout):
		t.Fatalf("nothing was sent to %s: %+v", o.servers[i].name, o.sink(t, o.servers[i].kind))
	}
	o.kill()
}

func (o *faultTest) upload(suite string, body []byte) error {
	resp, err := (&http.Client{Timeout: waitTimeout}).Post(o.url+"/api/benchtail/v1/drops?"+url.Values{"suite": {suite}}.Encode(), "", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the upload was answered with %s", resp.Status)
	}
	return nil
}

// uploadAll sends runs, and those that got no answer before.
func (o *faultTest) uploadAll(t *testing.T, runs []run) {
	t.Helper()
	for _, r := range append(o.unacknowledged, runs...) {
		if err := o.upload(r.suite, r.encode(t)); err != nil {
			t.Fatal(err)
		}
	}
	o.unacknowledged = nil
}

// settle turns the faults off, except for a few reads, and waits for the daemon to
// bring every server in sync without help.
func (o *faultTest) settle(t *testing.T) {
	t.Helper()
	for _, p := range o.proxies {
		p.setFaults(false, 2)
	}
	o.uploadAll(t, nil)
	began := time.Now()
	o.awaitState(t, "equal", o.awaitLedger(t, o.runs...), o.servers...)
	t.Logf("all servers held the %d runs after %v", len(o.runs), time.Since(began).Round(time.Second))
}
