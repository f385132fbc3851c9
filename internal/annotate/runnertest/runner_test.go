package runnertest

import "testing"

// A model that saw no commands would let every other test pass.
func TestTheModelObeys(t *testing.T) {
	for _, stream := range []string{
		"::error::a%0Ab", "\ufeff::error::a%0Ab\n", " \t\u00a0::error title=x::a%0Ab\r\n", "text\r::error::a%0Ab", "text ##[error]a%0Ab",
		"::stop-commands::T\n::warning::no\n::t::\n::error::a%0Ab",
	} {
		got := Read(stream).Commands
		if len(got) != 1 || got[0].Name != "error" || got[0].Data != "a\nb" {
			t.Errorf("Read(%q) obeyed %+v", stream, got)
		}
	}
}

func TestOutputs(t *testing.T) {
	got, err := Outputs("a=1<<2\nb<<E\nx\nc=3\nE\nd<<E\n\nE\n")
	if err != nil || len(got) != 3 || got["a"] != "1<<2" || got["b"] != "x\nc=3" || got["d"] != "" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{"a\n", "a<<E\nx\n"} {
		if _, err := Outputs(bad); err == nil {
			t.Errorf("Outputs(%q) succeeded", bad)
		}
	}
}
