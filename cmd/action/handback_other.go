//go:build !unix

package main

func handBack(_, _ string) {}
