package plan

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	// maxExpanded bounds a plan with its aliases written out.
	maxExpanded = 4 * MiB
	// nodeCost is what a value counts towards maxExpanded, besides its text.
	nodeCost = 8
)

type kind int

const (
	nullKind kind = iota
	scalarKind
	listKind
	mapKind
)

// node is a YAML value with merges resolved. An alias is the anchored node
// itself. Scalars have no type: text is the spelling, so 1.10 stays 1.10.
type node struct {
	kind  kind
	at    Position
	text  string
	items []*node
	pairs []pair
	// size is the node's share of maxExpanded.
	size Size
}

type pair struct{ key, value *node }

// get returns the value of key, or nil.
func (n *node) get(key string) *node {
	for _, p := range n.pairs {
		if p.key.text == key {
			return p.value
		}
	}
	return nil
}

// builder turns the YAML library's tree into nodes.
type builder struct {
	src     *source
	isUTF8  bool
	anchors map[string]*node
	merged  Size
	errs    Error
}

func parseYAML(src *source) (root *node, err error) {
	file := Position{File: src.name}
	defer func() {
		// The library has panicked on malformed input, and plans come from pull requests.
		if recover() != nil {
			root, err = nil, errorAt(file, "the file is not valid YAML")
		}
	}()
	b := &builder{src: src, isUTF8: utf8.ValidString(src.text), anchors: map[string]*node{}}
	tokens := lexer.Tokenize(toLF(src.text))
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, b.syntaxError(err)
	}
	for _, doc := range parsed.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, errorAt(b.at(doc.Body.GetToken()), "a second YAML document starts here; a plan is one document, so remove the --- above")
		}
		root = b.build(doc.Body)
	}
	if root == nil {
		return nil, errorAt(Position{src.name, 1, 1}, "the plan is empty: it needs an image and checks")
	}
	return root, b.errs.orNil()
}

func (b *builder) at(t *token.Token) Position {
	if t == nil || t.Position == nil {
		return Position{b.src.name, 1, 1}
	}
	return Position{b.src.name, max(t.Position.Line, 1), max(t.Position.Column, 1)}
}

func (b *builder) syntaxError(err error) error {
	var located interface {
		GetToken() *token.Token
		GetMessage() string
	}
	if !errors.As(err, &located) {
		return errorAt(b.at(nil), "not valid YAML: %s", clip(oneLine(err.Error()), 200))
	}
	return errorAt(b.at(located.GetToken()), "not valid YAML: %s", clip(oneLine(located.GetMessage()), 200))
}

func (b *builder) build(from ast.Node) *node {
	n := &node{at: b.at(from.GetToken()), size: nodeCost}
	switch v := from.(type) {
	case *ast.AnchorNode:
		name := v.Name.GetToken().Value
		delete(b.anchors, name) // So that an alias inside its own anchor is an error.
		n = b.build(v.Value)
		b.anchors[name] = n
		return n
	case *ast.AliasNode:
		name := v.Value.GetToken().Value
		if target := b.anchors[name]; target != nil {
			return target
		}
		b.errs.add(n.at, "%s is read as a YAML alias, and no anchor above has that name; if it is a glob or other text, put it in quotes", quote("*"+name))
	case *ast.TagNode:
		if v.Start.Value != "!!str" {
			b.errs.add(n.at, "%s is read as a YAML tag, which a plan does not use; if it is text, put the whole value in quotes", quote(v.Start.Value))
			break
		}
		if n = b.build(v.Value); n.kind == nullKind {
			n.kind = scalarKind
		}
		return n
	case *ast.MappingKeyNode:
		return b.build(v.Value)
	case *ast.MappingNode:
		b.mapping(n, v.Values)
	case *ast.MappingValueNode:
		b.mapping(n, []*ast.MappingValueNode{v})
	case *ast.SequenceNode:
		n.kind = listKind
		for _, value := range v.Values {
			item := b.build(value)
			n.items = append(n.items, item)
			n.size += item.size
		}
	case *ast.NullNode:
		if v.Token.Type != token.ImplicitNullType {
			n.text = v.Token.Value
		}
	case *ast.LiteralNode:
		n.kind, n.text = scalarKind, v.Value.Value
	default:
		n.kind, n.text = scalarKind, from.GetToken().Value
	}
	if isMangled(n.text, b.isUTF8) {
		b.errs.add(n.at, "%s is not UTF-8; save the file as UTF-8", quote(n.text))
	}
	if n.size += Size(len(n.text)); n.size > maxExpanded {
		b.tooLarge(n.at)
		return &node{at: n.at}
	}
	return n
}

func (b *builder) tooLarge(at Position) {
	b.errs.add(at, "with its aliases written out, the plan is larger than %s; use fewer of them", maxExpanded)
}

// mapping fills in n. Its own keys win over merged ones, and earlier merges over later.
func (b *builder) mapping(n *node, entries []*ast.MappingValueNode) {
	n.kind = mapKind
	var all []pair
	own := map[string]*node{}
	for i, entry := range entries {
		key, value := b.build(entry.Key), b.build(entry.Value)
		if i == 0 {
			n.at = key.at
		}
		switch {
		case entry.Key.IsMergeKey():
			all = append(all, b.merge(key, value)...)
		case key.kind == listKind || key.kind == mapKind:
			b.errs.add(key.at, "a key must be text; if this is a value that starts with { or [, put it in quotes")
		case own[key.text] != nil:
			b.errs.add(key.at, "duplicate key %s, first set on line %d; keep one", quote(key.text), own[key.text].at.Line)
		default:
			own[key.text] = key
			all = append(all, pair{key, value})
		}
	}
	seen := map[string]bool{}
	for _, p := range all {
		if winner := own[p.key.text]; !seen[p.key.text] && (winner == nil || winner == p.key) {
			seen[p.key.text] = true
			n.pairs = append(n.pairs, p)
			n.size += p.key.size + p.value.size
		}
	}
}

func (b *builder) merge(key, value *node) []pair {
	sources := []*node{value}
	if value.kind == listKind {
		sources = value.items
	}
	var pairs []pair
	for _, from := range sources {
		if b.merged += nodeCost * Size(1+len(from.pairs)); b.merged > maxExpanded {
			b.tooLarge(key.at)
			return nil
		}
		if from.kind != mapKind {
			b.errs.add(key.at, "<< merges maps, as in <<: *defaults, but this is %s", from.describe())
		}
		pairs = append(pairs, from.pairs...)
	}
	return pairs
}

// describe names n in a message that says what was wanted in its place.
func (n *node) describe() string {
	switch {
	case n.kind == listKind:
		return "a list"
	case n.kind == mapKind:
		return "a map"
	case strings.TrimSpace(n.text) == "":
		return "empty"
	}
	return quote(n.text)
}
