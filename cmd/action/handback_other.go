//go:build !unix

package main

func planHandBack(_, _ string) func() { return func() {} }

func ownedBy(string, int) bool { return false }

func planHandBackFile(string) func() { return func() {} }

func hardLinked(string) bool { return false }
