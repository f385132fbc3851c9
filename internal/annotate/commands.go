package annotate

// This file alone knows the syntax of GitHub's workflow commands and of its
// command files. The reference is ActionCommand.cs and FileCommandManager.cs in
// actions/runner.

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/org/verify-action/internal/text"
)

// GitHub's limits.
const (
	// maxMessage is in bytes, of which no text has fewer than UTF-16 units. The
	// runner cuts at 4096 units, after masking, which can lengthen a message.
	maxMessage = 4000
	maxTitle   = 255
	// maxPerLevel is how many annotations of one level a step may make.
	maxPerLevel = 10
	// maxSummary is in bytes. The runner discards a larger summary whole.
	maxSummary = 1 << 20
)

type level string

const (
	levelError   level = "error"
	levelWarning level = "warning"
	levelNotice  level = "notice"
)

type annotation struct {
	level   level
	title   string
	message string
	file    string
	line    int
	column  int
}

func (a annotation) command() string {
	properties := "title=" + escapeProperty(text.Line(a.title, maxTitle))
	if a.file != "" {
		properties += ",file=" + escapeProperty(text.Line(a.file, maxMessage))
		if a.line > 0 {
			properties += fmt.Sprintf(",line=%d", a.line)
			if a.column > 0 {
				properties += fmt.Sprintf(",col=%d", a.column)
			}
		}
	}
	return fmt.Sprintf("::%s %s::%s\n", a.level, properties, escapeData(text.Block(a.message, maxMessage)))
}

func groupCommand(title string) string {
	return "::group::" + escapeData(text.Line(title, maxTitle)) + "\n"
}

const endGroupCommand = "::endgroup::\n"

func stopCommand(token string) string   { return "::stop-commands::" + token + "\n" }
func resumeCommand(token string) string { return "::" + token + "::\n" }

// StopTokenVariable names the environment variable in which the Action's shim
// hands over a random stop-commands token. Should this process be killed while
// commands are stopped, the shim needs the token to have its own report heard.
const StopTokenVariable = "VERIFY_ACTION_STOP_TOKEN"

func stopToken() string {
	token := os.Getenv(StopTokenVariable)
	if len(token) < 32 || strings.Trim(token, "0123456789abcdef") != "" {
		return rand.Text()
	}
	return token
}

func escapeData(s string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(s)
}

func escapeProperty(s string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(s))
}

type output struct{ name, value string }

// outputFile returns outputs in the form of $GITHUB_OUTPUT. The delimiter is
// drawn after the values are known, so none can end itself and add an output.
func outputFile(outputs []output) string {
	delimiter := "END_" + rand.Text()
	var b strings.Builder
	for _, o := range outputs {
		fmt.Fprintf(&b, "%s<<%s\n%s\n%s\n", o.name, delimiter, o.value, delimiter)
	}
	return b.String()
}

// appendFile adds to one of the runner's command files; an empty path means that there is none.
func appendFile(path, content string) error {
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Close())
}
