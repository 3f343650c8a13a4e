package ledger

import (
	"context"
	"slices"
	"strings"
)

// Notes are the shards, warnings and problems of a run's live drops.
type Notes struct {
	Shards, Warnings []string
	// Problems has an entry for each shard with a problem. Drops that name no shard are under "".
	Problems map[string]Problems
}

// Notes returns the notes of the runs that have any. Their lists are sorted,
// without duplicates.
func (l Results) Notes(ctx context.Context) (map[RunID]Notes, error) {
	type row struct {
		run             RunID
		shard, warnings string
		Problems
	}
	rows, err := collect(ctx, l.readers, func(r *row) []any { return []any{&r.run, &r.shard, &r.warnings, &r.CutShort, &r.Failed} }, `
		SELECT DISTINCT run_id, shard, warnings, cut_short, failed FROM drops JOIN drop_parts ON drop_id = drops.id JOIN parts ON parts.id = part_id
		WHERE replaced_by = 0 AND (shard != '' OR warnings != '' OR cut_short OR failed)`)
	notes := map[RunID]Notes{}
	with := func(list []string, lines string) []string {
		list = append(list, splitLines(lines)...)
		slices.Sort(list)
		return slices.Compact(list)
	}
	for _, r := range rows {
		n := notes[r.run]
		n.Shards, n.Warnings = with(n.Shards, r.shard), with(n.Warnings, r.warnings)
		if r.CutShort || r.Failed {
			if n.Problems == nil {
				n.Problems = map[string]Problems{}
			}
			n.Problems[r.shard] = Problems{r.CutShort || n.Problems[r.shard].CutShort, r.Failed || n.Problems[r.shard].Failed}
		}
		notes[r.run] = n
	}
	return notes, err
}

// warnings returns those that [Results.Notes] would return for one run.
func (l Results) warnings(ctx context.Context, run RunID) ([]string, error) {
	texts, err := collect(ctx, l.readers, oneColumn[string], `
		SELECT warnings FROM parts JOIN drop_parts ON part_id = parts.id JOIN drops ON drops.id = drop_id
		WHERE run_id = ? AND replaced_by = 0`, run)
	warnings := splitLines(strings.Join(texts, "\n"))
	slices.Sort(warnings)
	return slices.Compact(warnings), err
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
