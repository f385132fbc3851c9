// Package receipttest checks documents against the published JSON Schemas.
package receipttest

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/org/verify-action/schema"
)

// Validate fails the test unless data fits a schema: "receipt" or "summary".
func Validate(t testing.TB, schemaName string, data []byte) {
	t.Helper()
	if err := Check(schemaName, data); err != nil {
		t.Errorf("the %s does not fit its schema: %v\n%s", schemaName, err, data)
	}
}

// Check is Validate for callers that have no testing.TB, or expect an error.
func Check(schemaName string, data []byte) error {
	source, err := schema.Files.ReadFile(schemaName + ".schema.json")
	if err != nil {
		return err
	}
	rules, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:schema", rules); err != nil {
		return err
	}
	compiled, err := compiler.Compile("urn:schema")
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return compiled.Validate(document)
}
