package slang

import "github.com/benchtail/benchtail/parsers/internal/phase"

// A family is the workloads that share a tree of timers. The files list timers
// flat; only the harness knows how they nest.
type family struct {
	group string
	root  timer
}

var compiler = family{"compiler", timer{"compileInner", []timer{
	{"frontEndExecute", leaves("parseTranslationUnit", "SemanticChecking", "generateIR")},
	{"generateOutput", []timer{
		{"linkAndOptimizeIR", leaves(
			"specializeModule", "simplifyIR", "linkIR", "unrollLoopsInModule",
			"legalizeResourceTypes", "legalizeExistentialTypeLayout",
			"performMandatoryEarlyInlining", "performForceInlining",
		)},
		{"emitEntryPointsSourceFromIR", nil},
	}},
}}}

var api = family{"api", timer{"apiTotal", leaves(
	"apiCreateGlobalSession", "apiCreateSession", "apiLoadModule", "apiFindEntryPoint",
	"apiComposite", "apiSpecialize", "apiLink", "apiGetCode", "apiReflection",
)}}

type timer struct {
	name     string
	children []timer
}

func leaves(names ...string) []timer {
	timers := make([]timer, len(names))
	for i, name := range names {
		timers[i].name = name
	}
	return timers
}

// walk visits t, which is the phase p, and then the timers below it.
func (t timer) walk(p phase.Phase, visit func(timer string, p phase.Phase)) {
	visit(t.name, p)
	for _, child := range t.children {
		child.walk(p.Child(child.name), visit)
	}
}
