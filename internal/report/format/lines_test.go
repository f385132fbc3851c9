package format

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type linesParser func(*bufio.Reader, Emit) (Summary, error)

func linesFixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// linesRead gives a row for each case, then one for a doubt or an error. The small buffer splits every token.
func linesRead(parse linesParser, input string) (rows []string) {
	summary, err := parse(bufio.NewReaderSize(strings.NewReader(input), 16), func(c Case) error {
		message, _, _ := strings.Cut(c.Message, "\n")
		row := fmt.Sprintf("%s %s %s [%s] %s", c.Status, c.Kind, c.Level, c.Suite, c.Name)
		if c.Flaky {
			row += " flaky"
		}
		if c.Status == Failed && c.File != "" {
			row += fmt.Sprintf(" %s:%d", c.File, c.Line)
		}
		rows = append(rows, linesJoin(": ", strings.Join(strings.Fields(row), " "), message))
		return nil
	})
	if err != nil {
		return append(rows, "error: "+err.Error())
	}
	if summary.Doubt != "" {
		rows = append(rows, "doubt: "+summary.Doubt)
	}
	return rows
}

func linesWant(t *testing.T, parse linesParser, input string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, linesRead(parse, input)); diff != "" {
		t.Errorf("%.200q (-want +got):\n%s", input, diff)
	}
}

// linesCutsNeverPass checks each start of a report that lacks at least its last spare bytes.
func linesCutsNeverPass(t *testing.T, parse linesParser, report string, spare int) {
	t.Helper()
	for n := range len(report) - spare {
		rows := "\n" + strings.Join(linesRead(parse, report[:n]), "\n")
		if strings.Contains(rows, "\npassed") && !strings.Contains(rows, "\nfailed") &&
			!strings.Contains(rows, "\ndoubt") && !strings.Contains(rows, "\nerror") {
			t.Fatalf("a clean pass: %q", report[:n])
		}
	}
}

func linesFuzz(f *testing.F, parse linesParser, sniff func([]byte) bool, seeds ...string) {
	for _, seed := range seeds {
		if !sniff([]byte(seed)) {
			f.Errorf("not recognised: %.200q", seed)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		sniff([]byte(input))
		_, _ = parse(bufio.NewReader(strings.NewReader(input)), func(c Case) error {
			if c.Status == "" || c.Line < 0 || c.Duration < 0 || c.Flaky && c.Status != Passed {
				t.Errorf("unsound case: %+v", c)
			}
			return nil
		})
	})
}

func TestLinesTextKeepsBothEnds(t *testing.T) {
	var text linesText
	for i := range 100_000 {
		text.addLine(fmt.Sprint(i))
	}
	if got := text.String(); len(got) > MaxDetail || !strings.HasPrefix(got, "0\n1\n") || !strings.HasSuffix(got, "\n99998\n99999") {
		t.Errorf("kept %d bytes, ending %q", len(got), got[len(got)-20:])
	}
}
