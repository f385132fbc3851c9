// Package schema holds the published JSON Schemas, for tests that run away from the checkout.
package schema

import "embed"

// Files has NAME.schema.json for plan, receipt and summary.
//
//go:embed *.json
var Files embed.FS
