package cli

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestEachCommandHasAnExampleWithItsOwnFlags(t *testing.T) {
	for field := range reflect.TypeFor[commands]().Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); !isCommand {
			continue
		}
		name := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(field.Name, "-$0"))
		var out bytes.Buffer
		Run(t.Context(), []string{name, "--help"}, nil, &out, &out)
		about, flags, _ := strings.Cut(out.String(), "\nFlags:")
		_, examples, _ := strings.Cut(about, "Example")
		calls := regexp.MustCompile(`benchtail `+name+`\b[^|\n]*`).FindAllString(examples, -1)
		if len(calls) == 0 {
			t.Errorf("%s has no example:\n%s", name, about)
		}
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(strings.Join(calls, " "), -1) {
			if !strings.Contains(flags, flag) {
				t.Errorf("the example of %s has %s, and the command does not", name, flag)
			}
		}
	}
}
