package main

import (
	"io"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

var quiet = &app{stdout: io.Discard, stderr: io.Discard}

func TestEveryFlagOfRunIsAnInput(t *testing.T) {
	data, err := os.ReadFile("../../action.yml")
	if err != nil {
		t.Fatal(err)
	}
	var metadata struct{ Inputs map[string]yaml.Node }
	if err := yaml.Unmarshal(data, &metadata); err != nil {
		t.Fatal(err)
	}
	want := []string{"artifact-name", "binary", "command", "comment", "commit", "fail", "key", "matrix", "receipts", "require-enforced", "run", "shell", "token", "upload"}
	for _, flag := range runFlags(newParser(quiet, &commands{})) {
		want = append(want, inputName(flag.Name))
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(metadata.Inputs))); diff != "" {
		t.Error(diff)
	}
}

func TestInputsAsPeopleTypeThem(t *testing.T) {
	for name, value := range map[string]string{
		"IMAGE": " oci:img\n", "RUN": "  --not-a-flag\r\n", "CHECKS": "a, b\r\nc\n", "ARTIFACTS": "*.{xml,out},\n-x",
		"ENV": "A=1,2\r\nB=--c\n", "ALLOW-TAG": "True", "TIMEOUT": "", "WORKING-DIRECTORY": "sub",
	} {
		t.Setenv("INPUT_"+name, value)
	}
	cmd, err := runFromInputs(quiet)
	if err != nil {
		t.Fatal(err)
	}
	got := [][]string{{cmd.Image, cmd.script.Run, cmd.Timeout, cmd.Workdir}, cmd.Check, cmd.Artifact, cmd.Env}
	want := [][]string{{"oci:img", "  --not-a-flag\r\n", "", "sub"}, {"a", "b", "c"}, {"*.{xml,out}", "-x"}, {"A=1,2", "B=--c"}}
	if diff := cmp.Diff(want, got); diff != "" || !cmd.AllowTag {
		t.Errorf("allow-tag %v\n%s", cmd.AllowTag, diff)
	}
}

func TestInputsThatMakeNoSense(t *testing.T) {
	for name, value := range map[string]string{"ALLOW-TAG": "yes please", "SHELL": "bash", "IMAGE": "oci:img"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("INPUT_"+name, value)
			if _, err := runFromInputs(quiet); err == nil {
				t.Error("no error")
			}
		})
	}
}
