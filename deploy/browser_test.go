package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startBrowser returns the context of a Chromium that lasts as long as the test.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(tool(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("allow-pre-commit-input", true),  // Otherwise key presses are dropped until a new page has been drawn.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // As root it does not start otherwise.
	)
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// A tab drives the browser for one test, and fails the test at the first error.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// newTab returns a tab that also fails the test on a JavaScript error or a
// violation of the page's content security policy.
func newTab(browser context.Context, t *testing.T) tab {
	ctx, cancel := context.WithTimeout(browser, waitTimeout)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security" || m.Source == "rendering") {
				t.Errorf("in the console: %s", m)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	return tab{t, ctx}
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// load waits for the page that an action leads to.
func (b tab) load(status int, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	resp, err := chromedp.RunResponse(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	if int(resp.Status) != status {
		b.t.Fatalf("%s has the status %d, want %d:\n%s", resp.URL, resp.Status, status, b.text("body"))
	}
	b.do(chromedp.Evaluate[chromedp.Void]("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(() => drawn())))", chromedp.EvalAwaitPromise))
}

// write types into the field that has the focus.
func (b tab) write(text string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(text))
	if got := evaluate[string](b, "document.activeElement.value"); got != text {
		b.t.Fatalf("the field has %q, want %q", got, text)
	}
}

func (b tab) open(url string) {
	b.t.Helper()
	b.load(http.StatusOK, chromedp.Navigate(url))
}

func (b tab) follow(selector string) {
	b.t.Helper()
	if b.count(selector) == 0 {
		b.t.Fatalf("there is no %s in:\n%s", selector, b.text("body"))
	}
	b.load(http.StatusOK, chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) enter(status int) {
	b.t.Helper()
	b.load(status, chromedp.KeyEvent(kb.Enter))
}

// isAt reports whether the focused element matches selector. It avoids :focus,
// which matches nothing while the window itself is not focused.
func (b tab) isAt(selector string) bool {
	b.t.Helper()
	return evaluate[bool](b, "document.activeElement.matches(%s)", selector)
}

// tabTo presses Tab until the focus is on something that a selector matches.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 100 {
		if b.isAt(selector) {
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("Tab does not lead to %s", selector)
}

// evaluate runs JavaScript in the page, with each %s replaced by an argument as a
// string literal.
func evaluate[T any](b tab, script string, args ...any) T {
	b.t.Helper()
	for i, arg := range args {
		args[i], _ = json.Marshal(arg) // Encoding a string cannot fail.
	}
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...)))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func (b tab) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, "document.querySelectorAll(%s).length", selector)
}

// text returns what the first match shows, with single spaces.
func (b tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(evaluate[string](b, `document.querySelector(%s)?.innerText ?? ""`, selector)), " ")
}

func (b tab) expect(selector string, wants ...string) {
	b.t.Helper()
	got := b.text(selector)
	for _, want := range wants {
		if !strings.Contains(got, want) {
			b.t.Fatalf("%s lacks %q: %.2000s", selector, want, got)
		}
	}
}

func (b tab) expectCount(selector string, want int) {
	b.t.Helper()
	if got := b.count(selector); got != want {
		b.t.Fatalf("there are %d of %s, want %d", got, selector, want)
	}
}
