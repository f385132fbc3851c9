package plan

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The library's time and memory grow with the square of these.
const (
	maxDepth  = 32
	maxTokens = 20000
)

func (b *builder) documents() ([]*node, error) {
	tokens := lexer.Tokenize(b.text)
	if err := b.checkTokens(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	var located interface {
		GetToken() *token.Token
		GetMessage() string
	}
	if errors.As(err, &located) {
		return nil, b.syntaxError(b.at(located.GetToken()), located.GetMessage())
	} else if err != nil {
		return nil, b.syntaxError(b.at(nil), err.Error())
	}
	var docs []*node
	for _, doc := range parsed.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			docs = append(docs, b.build(doc.Body))
		}
	}
	return docs, nil
}

// checkTokens refuses what the library would misread or take too long over.
func (b *builder) checkTokens(tokens token.Tokens) error {
	depth := 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		}
		block := t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		switch {
		case depth > maxDepth || (block && t.Position.Column > 8*maxDepth):
			return errorAt(b.at(t), "the YAML is nested too deeply")
		case i == maxTokens:
			return errorAt(b.at(t), "the plan has more than %d YAML tokens; split it", maxTokens)
		case t.Type == token.StringType && strings.Contains(strings.TrimSpace(t.Origin), "\t") && !strings.Contains(t.Value, "\t"):
			return errorAt(b.at(t), "a tab in this value would be lost; use spaces, or | and a line of its own")
		case t.Type == token.DocumentHeaderType && t.Next != nil && t.Next.Type == token.DocumentHeaderType:
			return errorAt(b.at(t.Next), "a second YAML document starts here; a plan is one document, so remove this ---")
		}
	}
	return nil
}

func (b *builder) at(t *token.Token) Position {
	if t == nil || t.Position == nil {
		return Position{b.name, 1, 1}
	}
	return Position{b.name, max(t.Position.Line, 1), max(t.Position.Column, 1)}
}

func (b *builder) build(from ast.Node) *node {
	n := &node{at: b.at(from.GetToken())}
	switch v := from.(type) {
	case *ast.AnchorNode:
		name := v.Name.GetToken().Value
		delete(b.anchors, name) // So that an alias inside its own anchor is an error.
		n = b.build(v.Value)
		b.anchors[name] = n
		return n
	case *ast.AliasNode:
		return b.alias(n.at, v.Value.GetToken().Value)
	case *ast.TagNode:
		if v.Start.Value != "!!str" {
			b.refuseTag(n.at, v.Start.Value)
			break
		}
		value := b.build(v.Value)
		n.kind, n.text = scalarKind, value.text
	case *ast.MappingKeyNode:
		return b.build(v.Value)
	case *ast.MappingNode:
		var entries []pair
		for _, entry := range v.Values {
			entries = append(entries, pair{b.build(entry.Key), b.build(entry.Value)})
		}
		if len(entries) > 0 {
			n.at = entries[0].key.at
		}
		n.kind, n.pairs = mapKind, b.mapping(entries)
	case *ast.MappingValueNode:
		n.kind, n.pairs = mapKind, b.mapping([]pair{{b.build(v.Key), b.build(v.Value)}})
	case *ast.SequenceNode:
		n.kind = listKind
		for _, value := range v.Values {
			n.items = append(n.items, b.build(value))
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
	return b.finish(n)
}
