package plan

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestApply(t *testing.T) {
	p := mustParse(t, readFile(t, "testdata/full.yml"))
	err := p.Apply(Overrides{Image: "other", Workdir: "services", Env: []string{"TZ=a=b", "E="}, Artifacts: []string{"./x", "test.log"}, Limits: map[string]string{"pids": "9"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range p.Checks {
		equal(t, fmt.Sprintln(c.Image, c.ImageAt.Line, c.Workdir, c.Env["TZ"], c.Limits.Pids, c.Limits.IsChosen("pids")), "other 0 services a=b 9 true\n")
	}
	equal(t, p.Checks[0].Artifacts, []string{"test.log", "api/out/**/*.xml", "x"})
	equal(t, p.Checks[1].Artifacts, []string{"x", "test.log"})
}

func TestApplyChangesNothingAfterAnError(t *testing.T) {
	text := readFile(t, "testdata/full.yml")
	p := mustParse(t, text)
	err := p.Apply(Overrides{Image: "other", Workdir: "..", Env: []string{"A=b", "TOKEN"}, Artifacts: []string{"/etc"}, Limits: map[string]string{"timeout": "5", "pids": "1"}})
	for _, want := range []string{"workdir: ", `"TOKEN" has no value`, "artifacts: ", "timeout: "} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	equal(t, p.Checks, mustParse(t, text).Checks)
}

func TestFromCommand(t *testing.T) {
	p, err := FromCommand(Step{Run: "a\r\nb"}, Overrides{Image: "i"})
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"image":"i","workdir":".","steps":[{"run":"a\nb","shell":"sh"}],"env":{},` +
		`"limits":{"timeout":"10m","memory":"4GiB","cpus":2,"pids":4096,"disk":"8GiB","shm":"1GiB","log":"1MiB"},"artifacts":[],"exclude":[],"network":"deny","without":[]}`
	got, _ := json.Marshal(p.Checks[0])
	equal(t, []string{p.Checks[0].Name, string(got), p.Digest}, []string{"main", want, digest([]byte(want))})

	for _, step := range []Step{{}, {Argv: []string{""}}, {Argv: []string{"a", "\xff"}}, {Run: "a", Shell: "zsh"}, {Run: "a", Argv: []string{"b"}}} {
		if _, err := FromCommand(step, Overrides{Image: "i"}); err == nil {
			t.Errorf("accepted %+v", step)
		}
	}
	if _, err := FromCommand(Step{Run: "a"}, Overrides{}); err == nil {
		t.Error("accepted a command with no image")
	}
}

func TestSelect(t *testing.T) {
	p := mustParse(t, readFile(t, "testdata/full.yml"))
	for names, want := range map[string][]Check{"": p.Checks, "lint unit lint": p.Checks, "lint": p.Checks[1:]} {
		got, _ := p.Select(strings.Fields(names))
		equal(t, got, want)
	}
	for name, want := range map[string]string{"uint": `did you mean "unit"?`, "LINT": `did you mean "lint"?`, "e2e": "choose from unit, lint"} {
		_, err := p.Select([]string{name})
		equal(t, fmt.Sprint(err), fmt.Sprintf("the plan has no check named %q; %s", name, want))
	}
}

func TestSplitList(t *testing.T) {
	equal(t, SplitList("\uFEFF a, b c ,\r\n\n*.{x,{y,z}},d\n\\{,e\\"), []string{"a", "b c", "*.{x,{y,z}}", "d", `\{`, `e\`})
	equal(t, SplitList(" \n"), nil)
}

func TestSplitEnv(t *testing.T) {
	for input, want := range map[string][]string{
		"":                                 nil,
		"A=1, B=2":                         {"A=1", "B=2"},
		"A=1,2":                            {"A=1,2"},
		`A="x=1,y=2"`:                      {"A=x=1,y=2"},
		"GODEBUG=x=1,y=2\n":                {"GODEBUG=x=1,y=2"},
		"GODEBUG=x=1,y=2":                  {"GODEBUG=x=1,y=2"},
		"A=1,B=2\n":                        {"A=1", "B=2"},
		"A=1,B=2\nC=3":                     {"A=1,B=2", "C=3"},
		"# c\r\n\r\n A = b: c\r\nD: e=f\n": {"A=b: c", "D=e=f"},
		"A: '1.10'\n- B=\nexport C=\"\n":   {"A=1.10", "B=", `C="`},
		`A="a" "b" # c`:                    {`A="a" "b" # c`},
	} {
		got, err := SplitEnv(input)
		if err != nil {
			t.Errorf("%q: %v", input, err)
		}
		equal(t, got, want)
	}
	for _, input := range []string{"A", "A:", "=b", "A B=c", "VERIFY_REPORTS=x"} {
		if _, err := SplitEnv("OK=1\n" + input); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: got %v", input, err)
		}
	}
}

func FuzzInputs(f *testing.F) {
	f.Add("A=1,B='2'\nC: {a,b}\\")
	f.Fuzz(func(t *testing.T, input string) {
		for _, item := range SplitList(input) {
			if item == "" || !strings.Contains(input, item) {
				t.Fatalf("%q gave the item %q", input, item)
			}
		}
		entries, _ := SplitEnv(input)
		for _, entry := range entries {
			if _, _, err := cutEnv(entry); err != nil {
				t.Fatal(err)
			}
		}
	})
}
