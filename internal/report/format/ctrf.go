package format

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// ctrfResults reads the tests of a CTRF report and holds them against its summary.
func (j *jsonReader) ctrfResults() {
	var claimed, claimedFailed, tests, failed, flaky, unclear int
	var hasTool, hasTests bool
	j.object(func(key string) {
		switch key {
		case "tool":
			j.field("name", func() { hasTool = j.text(MaxName) != "" })
		case "summary":
			j.object(func(key string) {
				switch key {
				case "tests":
					claimed = j.whole()
				case "failed":
					claimedFailed = j.whole()
				default:
					j.skip()
				}
			})
		case "tests":
			hasTests = true
			j.array(func() {
				c := j.ctrfTest()
				if c.Status == "" || c.Name == "" && j.format != CTRF {
					unclear++
					return
				}
				j.format = CTRF
				tests++
				if c.Status == Failed {
					failed++
				} else if c.Flaky {
					flaky++
				}
				j.send(c)
			})
		default:
			j.skip()
		}
		if hasTool && (hasTests || claimed > 0) {
			j.format = CTRF
		}
	})
	switch {
	case j.format != CTRF || j.doubt != "":
	case unclear > 0:
		j.doubt = fmt.Sprintf("%d of its tests have no name or no known status", unclear)
	case claimedFailed > failed+flaky:
		j.doubt = fmt.Sprintf("its summary counts %d failed tests but it lists %d", claimedFailed, failed)
	case claimed > tests:
		j.doubt = fmt.Sprintf("its summary counts %d tests but it lists %d", claimed, tests)
	}
}

func (j *jsonReader) ctrfTest() Case {
	var c Case
	retried := false
	j.object(func(key string) {
		switch key {
		case "name":
			c.Name = j.text(MaxName)
		case "status":
			c.Status = ctrfStatus(j.text(32))
		case "suite":
			if j.peek() != '[' {
				c.Suite = j.text(MaxName)
				return
			}
			j.array(func() {
				if title := j.text(MaxName); len(c.Suite) < MaxName {
					c.Suite = linesJoin(" > ", c.Suite, title)
				}
			})
		case "duration":
			c.Duration = linesDuration(j.number(), time.Millisecond)
		case "filePath":
			c.File = j.text(MaxMessage)
		case "line":
			c.Line = max(0, j.whole())
		case "message":
			c.Message = j.text(MaxMessage)
		case "trace":
			c.Detail = j.detail()
		case "flaky":
			retried = j.text(8) == "true" || retried
		case "retries", "retry":
			retried = j.whole() > 0 || retried
		case "retryAttempts":
			j.array(func() {
				j.field("status", func() { retried = ctrfStatus(j.text(32)) == Failed || retried })
			})
		default:
			j.skip()
		}
	})
	c.Suite = cmp.Or(c.Suite, c.File)
	c.Flaky = retried && c.Status == Passed
	return c
}

func ctrfStatus(status string) Status {
	switch strings.ToLower(status) {
	case "passed":
		return Passed
	case "failed":
		return Failed
	case "skipped", "pending", "other":
		return Skipped
	}
	return ""
}
