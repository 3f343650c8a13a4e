package result

// A Key tells a sample from the others of its run.
type Key struct {
	// Group is the package, source file, class or family, where there is one.
	Group string
	// Workload is the benchmark, as its harness names it.
	Workload string
	// Phase is [TotalPhase], or a slash-separated path below it.
	Phase string
	// ParentPhase is empty for [TotalPhase] and for timers outside the tree.
	ParentPhase string
	// Measure is what was measured, such as [Time].
	Measure string
}

// A Sample is one value of one run. Its numbers are finite.
type Sample struct {
	Key
	Unit   Unit
	Better Direction
	// Value is the median of the repetitions, or the harness's own estimate.
	Value float64
	// Repetitions are the single measurements, where there are two or more.
	Repetitions []float64
	// Spread is the repetitions' standard deviation divided by the magnitude of Value.
	// It is valid only if HasSpread is set.
	Spread    float64
	HasSpread bool
}

// Phases that benchtail gives a meaning.
const (
	// TotalPhase is the whole workload, and the root of its phases.
	TotalPhase = "total"
	// SelfPhase ends the path of a phase's own share: its value less those of its children.
	SelfPhase = "(self)"
)

// Measures that several harnesses share.
const (
	// Time is the main elapsed time of every harness.
	Time           = "time"
	CPUTime        = "cpu_time"
	AllocatedBytes = "allocated_bytes"
	Allocations    = "allocations"
)

// A Unit is a base unit. It ends the name of a sample's metric.
type Unit string

// The base units.
const (
	Seconds        Unit = "seconds"
	Bytes          Unit = "bytes"
	BytesPerSecond Unit = "bytes_per_second"
	ItemsPerSecond Unit = "items_per_second"
	Ratio          Unit = "ratio"
	// Items is a plain count.
	Items Unit = "items"
	// UnknownUnit is any other unit, whose name then goes into the measure.
	UnknownUnit Unit = "value"
)

// A Direction says which way a measure improves.
type Direction string

// The directions.
const (
	UnknownDirection Direction = ""
	Lower            Direction = "lower"
	Higher           Direction = "higher"
	// Neither is for a value that should stay as it is, so that any change is for the
	// worse. Only the configuration gives it: no parser does.
	Neither Direction = "neither"
)
