package described

import (
	"bytes"
	"embed"
	"fmt"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
)

// Each file is named after its format, and is a configuration file as a user would write it.
//
//go:embed formats/*.yml
var builtIn embed.FS

// Source returns the YAML of a built-in description, or nil.
func Source(name string) []byte {
	data, _ := builtIn.ReadFile("formats/" + name + ".yml") // A format that is written in Go has none.
	return data
}

// BuiltIn returns the formats of the named built-in descriptions.
func BuiltIn(names ...string) (formats []source.Format) {
	for _, name := range names {
		var file struct {
			Formats []*Description `yaml:"formats"`
		}
		decoder := yaml.NewDecoder(bytes.NewReader(Source(name)))
		decoder.KnownFields(true)
		if err := decoder.Decode(&file); err != nil {
			panic(fmt.Sprintf("the description of %s: %v", name, err))
		}
		for _, d := range file.Formats {
			formats = append(formats, d.lazy())
		}
	}
	return formats
}

// lazy compiles jq expressions only once a file has their keys, so that no command starts later for them.
func (d *Description) lazy() source.Format {
	compiled := sync.OnceValue(func() source.Format {
		f, err := d.Compile()
		if err != nil {
			panic(err)
		}
		return f
	})
	if d.JSON == nil {
		return compiled()
	}
	return source.Format{
		Name: d.Name,
		Match: func(src *source.File) source.Match {
			return source.If(src.JSON().Any(d.JSON.hasKeys) && compiled().Match(src) == source.Yes)
		},
		Companion: func(src *source.File) bool {
			return d.JSON.Companion && src.JSON().Any(d.JSON.hasKeys) && compiled().Companion(src)
		},
		Read: func(src *source.File, out *builder.File) error { return compiled().Read(src, out) },
	}
}
