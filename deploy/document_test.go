package deploy_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// A document is a YAML file that is edited in place, so that the settings
// which a test does not name reach the server as they are shipped.
type document struct {
	t    *testing.T
	name string
	root *yaml.Node
}

func readYAML(t *testing.T, name string) document {
	t.Helper()
	var file yaml.Node
	if err := yaml.Unmarshal(readFile(t, name), &file); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return document{t, name, file.Content[0]}
}

// find follows a path of keys, through any list of one element on the way.
func (d document) find(path ...string) *yaml.Node {
	d.t.Helper()
	node := d.root
	for _, key := range path {
		pairs := d.mapping(node).Content
		node = nil
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0].Value == key {
				node = pair[1]
			}
		}
		if node == nil {
			d.t.Fatalf("%s has no %s", d.name, strings.Join(path, "."))
		}
	}
	return node
}

// mapping returns node, or its only element if it is a list.
func (d document) mapping(node *yaml.Node) *yaml.Node {
	d.t.Helper()
	if node.Kind == yaml.SequenceNode && len(node.Content) == 1 {
		node = node.Content[0]
	}
	if node.Kind != yaml.MappingNode {
		d.t.Fatalf("%s:%d: want a mapping, or a list of one", d.name, node.Line)
	}
	return node
}

// set replaces the value at path.
func (d document) set(value any, path ...string) {
	d.t.Helper()
	*d.find(path...) = *d.encode(value)
}

// add puts a new key into the mapping at path.
func (d document) add(key string, value any, path ...string) {
	d.t.Helper()
	node := d.mapping(d.find(path...))
	node.Content = append(node.Content, d.encode(key), d.encode(value))
}

// remove takes a key out of the mapping at path, and returns its value.
func (d document) remove(key string, path ...string) document {
	d.t.Helper()
	node, value := d.mapping(d.find(path...)), d.find(append(path, key)...)
	i := slices.Index(node.Content, value)
	node.Content = slices.Delete(node.Content, i-1, i+1)
	return document{d.t, d.name, value}
}

func (d document) encode(value any) *yaml.Node {
	d.t.Helper()
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		d.t.Fatal(err)
	}
	return &node
}

// write saves the document in a temporary folder and returns its path.
func (d document) write() string {
	d.t.Helper()
	data, err := yaml.Marshal(d.root)
	if err != nil {
		d.t.Fatal(err)
	}
	path := filepath.Join(d.t.TempDir(), filepath.Base(d.name))
	writeFile(d.t, path, data)
	return path
}
