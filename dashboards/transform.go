package dashboards

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

// A transformation reshapes a panel's replies. The SDK leaves its options untyped.
type transformation = dashboard.DataTransformerConfig

// labelsToFields makes a field of each of the labels, and drops the others.
func labelsToFields(labels []string) transformation {
	type options struct {
		KeepLabels []string `json:"keepLabels"`
	}
	return transformation{Id: "labelsToFields", Options: options{labels}}
}

// pivot names each series' values after one of its labels, and makes a field of each of the others.
func pivot(label string, others []string) transformation {
	type options struct {
		ValueLabel string   `json:"valueLabel"`
		KeepLabels []string `json:"keepLabels"`
	}
	return transformation{Id: "labelsToFields", Options: options{label, append([]string{label}, others...)}}
}

// merge combines the rows that have equal values in the fields that all frames
// share.
func merge() transformation {
	return transformation{Id: "merge", Options: struct{}{}}
}

// joinByTime puts all frames side by side, and sorts them by time.
func joinByTime() transformation {
	type options struct {
		ByField string `json:"byField"`
		Mode    string `json:"mode"`
	}
	return transformation{Id: "joinByField", Options: options{ByField: timeField, Mode: "outer"}}
}

// keepFields drops all fields but the named ones.
func keepFields(names ...string) transformation {
	var options struct {
		Include struct {
			Names []string `json:"names"`
		} `json:"include"`
	}
	options.Include.Names = names
	return transformation{Id: "filterFieldsByName", Options: options}
}

// dropFields drops the named fields.
func dropFields(names ...string) transformation {
	var options struct {
		Exclude struct {
			Names []string `json:"names"`
		} `json:"exclude"`
	}
	options.Exclude.Names = names
	return transformation{Id: "filterFieldsByName", Options: options}
}

// moveToFront puts the named fields first, under their headings.
func moveToFront(names ...string) transformation {
	options := struct {
		Index  map[string]int    `json:"indexByName"`
		Rename map[string]string `json:"renameByName"`
	}{map[string]int{}, map[string]string{}}
	for i, name := range names {
		options.Index[name], options.Rename[name] = i, heading(name)
	}
	return transformation{Id: "organize", Options: options}
}

// onlyFor applies t to the reply to one query.
func onlyFor(refID string, t transformation) transformation {
	t.Filter = &dashboard.MatcherConfig{Id: "byRefId", Options: refID}
	return t
}

// A column is a field as a table shows it.
type column struct{ field, title string }

// organize keeps the fields of columns, in their order and under their titles.
func organize(columns []column) transformation {
	options := struct {
		Include map[string]bool   `json:"includeByName"`
		Index   map[string]int    `json:"indexByName"`
		Rename  map[string]string `json:"renameByName"`
	}{map[string]bool{}, map[string]int{}, map[string]string{}}
	for i, c := range columns {
		options.Include[c.field] = true
		options.Index[c.field] = i
		options.Rename[c.field] = c.title
	}
	return transformation{Id: "organize", Options: options}
}
