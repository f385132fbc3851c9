package main

import (
	"github.com/org/verify-action/internal/console"
	"github.com/org/verify-action/internal/receipt"
)

type showCmd struct {
	Dir string `arg:"" optional:"" default:".verify" help:"An out folder, one check's folder or a receipt.json (default: .verify)."`
}

// Run is `verify-action show`.
func (c *showCmd) Run(a *app) error {
	run, err := receipt.Read(c.Dir)
	if err != nil {
		return usageError{err}
	}
	return console.Show(a.stdout, run, consoleOptions(a.stdout))
}
