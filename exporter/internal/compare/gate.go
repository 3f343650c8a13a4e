package compare

import "fmt"

// Regressions counts the rows in which a head is slower than the base.
func (r *Report) Regressions() (n int) {
	for _, c := range r.Comparisons[:len(r.Sides)-1] {
		n += c.Counts.Slower
	}
	return n
}

// Doubt returns why a lack of regressions would prove nothing, or nil. A head
// that lacks half of the base's rows is half a run, unless it is meant as a subset.
func (r *Report) Doubt(subset bool) error {
	for _, side := range r.Sides {
		if side.Incomplete != "" {
			return fmt.Errorf("%s is incomplete: %s", side.Name, side.Incomplete)
		}
	}
	for _, c := range r.Comparisons[:len(r.Sides)-1] {
		switch base, head, n := r.Sides[c.Base].Name, r.Sides[c.Head].Name, c.Counts; {
		case n.paired() == 0:
			return fmt.Errorf("%s and %s have no workload and measure in common", base, head)
		case n.Missing >= n.paired() && !subset:
			return fmt.Errorf("%s lacks %d of the %d results of %s (see --subset)", head, n.Missing, n.Missing+n.paired(), base)
		case n.judged() == 0:
			return fmt.Errorf("nothing in %s can be judged: it takes more repetitions, reruns or a history", head)
		}
	}
	return nil
}
