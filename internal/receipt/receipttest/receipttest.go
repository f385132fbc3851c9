// Package receipttest checks documents against the published JSON Schemas.
package receipttest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// startDir is taken before a test can change folder.
var startDir, _ = os.Getwd()

// Validate fails the test unless data fits a schema: "receipt" or "summary".
func Validate(t testing.TB, schemaName string, data []byte) {
	t.Helper()
	if err := Check(schemaName, data); err != nil {
		t.Errorf("the %s does not fit its schema: %v\n%s", schemaName, err, data)
	}
}

// Check is Validate for callers that have no testing.TB, or expect an error.
func Check(schemaName string, data []byte) error {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(SchemaPath(schemaName))
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return schema.Validate(document)
}

// SchemaPath finds a schema from the folder of the package under test. The
// name may also be given as that of a file, such as "receipt.json".
func SchemaPath(schemaName string) string {
	name, _, _ := strings.Cut(schemaName, ".")
	for dir := startDir; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "schema", name+".schema.json")
		if _, err := os.Stat(path); err == nil || dir == filepath.Dir(dir) {
			return path
		}
	}
}
