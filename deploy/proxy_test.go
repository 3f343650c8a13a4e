package deploy_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// A fault is what a proxy does to a request.
type fault string

const (
	noFault   fault = "passed"
	failing   fault = "failed"
	throttled fault = "throttled"
	stalled   fault = "stalled"
	// These two happen after the server has processed the request.
	replyLost fault = "reply lost"
	replyHeld fault = "reply held"
)

var randomFaults = []fault{failing, throttled, stalled, replyLost}

// A faultProxy is a reverse proxy that injects faults into some requests.
type faultProxy struct {
	url, upstream string
	client        http.Client

	mu     sync.Mutex
	random *rand.Rand
	// While flaky is set, a third of all requests get a fault. badReads is the number
	// of coming reads that get one regardless.
	flaky    bool
	badReads int
	trap     chan struct{}
	counts   map[fault]int
}

func startFaultProxy(t *testing.T, upstream string, seed uint64) *faultProxy {
	t.Helper()
	p := &faultProxy{
		upstream: upstream, random: rand.New(rand.NewPCG(seed, 0)), counts: map[fault]int{},
		client: http.Client{Timeout: waitTimeout, Transport: &http.Transport{DisableKeepAlives: true}},
	}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *faultProxy) setFaults(flaky bool, badReads int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flaky, p.badReads = flaky, badReads
}

// holdNextWrite forwards the next write, but never sends the reply: it waits until
// the sender disconnects. The channel is closed once the server has received that
// write.
func (p *faultProxy) holdNextWrite() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = make(chan struct{})
	return p.trap
}

func (p *faultProxy) faultCounts() map[fault]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.counts)
}

func (p *faultProxy) choose(write bool) (f fault, trap chan struct{}, severity int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// Use the faults in rotation, so that even a short test gets each of them.
	next := randomFaults[(p.counts[failing]+p.counts[throttled]+p.counts[stalled]+p.counts[replyLost])%len(randomFaults)]
	switch f = noFault; {
	case write && p.trap != nil:
		f, trap, p.trap = replyHeld, p.trap, nil
	case !write && p.badReads > 0:
		p.badReads--
		f = next
	case p.flaky && p.random.IntN(3) == 0:
		f = next
	}
	p.counts[f]++
	return f, trap, p.random.IntN(3)
}

func (p *faultProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The sender was killed.
	}
	f, trap, severity := p.choose(strings.HasSuffix(r.URL.Path, "/write"))
	switch f {
	case failing:
		http.Error(w, "the proxy fails", []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable}[severity])
		return
	case throttled:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "the proxy throttles", http.StatusTooManyRequests)
		return
	case stalled:
		// The request is forwarded even if its sender has been killed, so it may arrive
		// after its own retry.
		time.Sleep(time.Duration(1+severity) * time.Second)
	}

	reply, err := p.forward(r, body)
	if f == replyHeld {
		close(trap)
		<-r.Context().Done()
	}
	if err != nil || f == replyLost || f == replyHeld {
		panic(http.ErrAbortHandler) // Closes the connection.
	}
	maps.Copy(w.Header(), reply.header)
	w.WriteHeader(reply.status)
	_, _ = w.Write(reply.body)
}

type upstreamReply struct {
	status int
	header http.Header
	body   []byte
}

func (p *faultProxy) forward(r *http.Request, body []byte) (upstreamReply, error) {
	req, err := http.NewRequestWithContext(context.WithoutCancel(r.Context()), r.Method, p.upstream+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return upstreamReply{}, err
	}
	req.Header = r.Header.Clone()
	resp, err := p.client.Do(req)
	if err != nil {
		return upstreamReply{}, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return upstreamReply{resp.StatusCode, resp.Header, reply}, err
}
