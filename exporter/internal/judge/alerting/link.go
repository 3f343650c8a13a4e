package alerting

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// DashboardURL returns the address of a track's dashboard or, without a Grafana, of
// its chart on the daemon's page.
func (al *Alerter) DashboardURL(track *ledger.Track) string {
	if al.GrafanaURL == "" {
		return fmt.Sprintf("%s/tracks/%d", strings.TrimSuffix(al.OwnURL, "/"), track.ID)
	}
	variables := url.Values{}
	for _, name := range []string{series.Suite, series.Branch, series.Group, series.Workload, series.Measure} {
		if value, _ := selector.TrackLabel(&track.Track, name); value != "" {
			variables.Set("var-"+name, value)
		}
	}
	if track.Phase != result.TotalPhase {
		variables.Set("var-"+series.Phase, track.Phase)
	}
	return strings.TrimSuffix(al.GrafanaURL, "/") + "/d/" + series.WorkloadDashboard + "?" + variables.Encode()
}

// ciRun finds the repository's address in that of a GitHub or GitLab run.
var ciRun = regexp.MustCompile(`^(https?://.+?)(?:/actions/runs|(/-)/pipelines)/\d+`)

// CompareURL returns the address of a step's range in its repository, if known.
func (al *Alerter) CompareURL(s *ledger.Step) string {
	base, commit := al.ledger.Commits(s)
	if base == "" || commit == "" {
		return ""
	}
	run := al.ledger.Run(s.Run)
	template := al.Config.RepositoryOf(run.Suite).CompareURL
	if match := ciRun.FindStringSubmatch(run.URL); template == "" && match != nil {
		template = match[1] + match[2] + "/compare/{base}...{commit}"
	}
	return strings.NewReplacer("{base}", url.PathEscape(base), "{commit}", url.PathEscape(commit)).Replace(template)
}
