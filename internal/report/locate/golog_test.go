package locate

import (
	"testing"
	"testing/fstest"

	"github.com/org/verify-action/internal/report/format"
)

func TestGoLinesThatOnlyLookLikeTheFailure(t *testing.T) {
	l := New(fstest.MapFS{
		"go.mod": {Data: []byte("module m\n")}, "p/util.go": {Data: []byte("\n\n")}, "h/util.go": {Data: []byte("\n\n")},
		"p/a_test.go": {Data: []byte("t.Error(1)\nt.Log(2)\n")},
	})
	for detail, want := range map[string]Place{
		"    a_test.go:1: one\n    a_test.go:2: two": {"p/a_test.go", 1, true},
		"    util.go:2: one":                         {"util.go", 2, false},
	} {
		if got := l.Find(format.Case{Suite: "m/p", Name: "TestA", Detail: detail}, Origin{Dir: "."}); got != want {
			t.Errorf("%q: got %v, want %v", detail, got, want)
		}
	}
}
