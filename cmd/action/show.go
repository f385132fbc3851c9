package main

import (
	"github.com/org/verify-action/internal/console"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/webpage"
)

type showCmd struct {
	Dir  string `arg:"" optional:"" default:".verify" help:"An out folder, one check's folder or a receipt.json (default: .verify)."`
	HTML bool   `help:"Print one self-contained web page."`
}

// Run is `verify-action show`.
func (c *showCmd) Run(a *app) error {
	run, err := receipt.Read(c.Dir)
	if err != nil {
		return usageError{err}
	}
	if c.HTML {
		return webpage.Write(a.stdout, run)
	}
	return console.Show(a.stdout, run, consoleOptions(a.stdout))
}
