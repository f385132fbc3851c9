package plan

import (
	"errors"
	"io"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (b *builder) documents() ([]*node, error) {
	// The library refuses this directive, but scalars have no type here, so the versions do not differ.
	if rest, ok := strings.CutPrefix(b.text, "%YAML 1.2"); ok {
		b.text = "%YAML 1.1" + rest
	}
	parsed, err := decodeAll(b.text)
	if err != nil {
		return nil, b.syntaxError(Position{File: b.name, Line: faultyLine(b.text, err)}, complaint(err))
	}
	var lines [][]rune
	for line := range strings.Lines(b.text) {
		lines = append(lines, []rune(line))
	}
	var docs []*node
	for _, doc := range parsed {
		docs = append(docs, b.build(doc, lines))
	}
	return docs, nil
}

func decodeAll(text string) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		docs = append(docs, doc.Content...)
	}
}

// faultyLine finds the first line with which text fails as the whole does. The
// library's own number is often that of the enclosing block, off by one, or missing.
func faultyLine(text string, err error) int {
	ends := append(lineStarts(text)[1:], len(text))
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, partial := decodeAll(text[:ends[i]])
		return partial != nil && partial.Error() == err.Error()
	})
}

// complaint is the library's message without its prefix and line number.
func complaint(err error) string {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if line, rest, ok := strings.Cut(message, ": "); ok && strings.HasPrefix(line, "line ") {
		return rest
	}
	return message
}

func (b *builder) build(from *yaml.Node, lines [][]rune) *node {
	n := &node{at: Position{b.name, from.Line, from.Column}}
	if from.Kind == yaml.AliasNode {
		return b.alias(n.at, from.Value)
	}
	delete(b.anchors, from.Anchor) // So that an alias inside its own anchor is an error.
	if tagged := from.Style&yaml.TaggedStyle != 0; tagged && from.Tag != "!!str" {
		b.refuseTag(n.at, from.Tag)
	} else if !tagged && from.Kind == yaml.ScalarNode && hasBareTag(from, lines) {
		b.refuseTag(n.at, "!")
	}
	var children []*node
	for _, child := range from.Content {
		children = append(children, b.build(child, lines))
	}
	switch {
	case from.Kind == yaml.SequenceNode:
		n.kind, n.items = listKind, children
	case from.Kind == yaml.MappingNode:
		var entries []pair
		for i := 0; i+1 < len(children); i += 2 {
			entries = append(entries, pair{children[i], children[i+1]})
		}
		n.kind, n.pairs = mapKind, b.mapping(entries)
	case from.Tag == "!!null":
		n.text = from.Value
	default:
		n.kind, n.text = scalarKind, from.Value
	}
	if n = b.finish(n); from.Anchor != "" {
		b.anchors[from.Anchor] = n
	}
	return n
}

// hasBareTag looks in the text for a lone ! before a scalar, of which the library keeps no trace.
func hasBareTag(n *yaml.Node, lines [][]rune) bool {
	inComment, skip := false, 0
	if n.Anchor != "" {
		skip = 1 + len(n.Anchor)
	}
	for line, column := n.Line-1, n.Column-1+skip; line < len(lines); line, column = line+1, 0 {
		for _, r := range lines[line][min(column, len(lines[line])):] {
			switch {
			case skip == 0:
				return r == '!'
			case r == '#' || r == '\n':
				inComment = r == '#'
			case !inComment && r != ' ' && r != '\t':
				return r == '!'
			}
		}
	}
	return false
}
