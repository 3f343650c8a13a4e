package ingest

// Reasons returns the reason of each row of the decision table, in order.
func Reasons() (reasons []string) {
	for _, d := range decisions {
		reasons = append(reasons, d.reason)
	}
	return reasons
}

// Warnings returns those that v is stored with.
func (v *Version) Warnings() []string { return v.drop.Warnings }

func (v *Version) RunsRead() int { return len(v.parsed.Runs) }
