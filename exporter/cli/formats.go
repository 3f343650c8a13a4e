package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers"
)

type formatsCmd struct {
	Name string `arg:"" optional:"" help:"The format whose description to print (default: list them)."`
}

func (*formatsCmd) Help() string {
	return "A description is a file for --config, and a start for a format of your own.\n\nExample:\n\n\tbenchtail formats size-limit > benchtail.yml"
}

func (cmd *formatsCmd) Run(c console) error {
	described := slices.DeleteFunc(parsers.Formats(), func(name string) bool { return parsers.BuiltInDescription(name) == "" })
	text := parsers.BuiltInDescription(cmd.Name)
	if cmd.Name == "" {
		text = strings.Join(described, "\n") + "\n"
	} else if text == "" {
		return fmt.Errorf("%q has no description; the formats that have one are %s", cmd.Name, strings.Join(described, ", "))
	}
	_, err := fmt.Fprint(c.out, text)
	return err
}
