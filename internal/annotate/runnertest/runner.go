// Package runnertest models how GitHub's runner reads a step's log and its
// output file, and makes text that tries to be taken for a command.
//
// The model follows the behaviour of ActionCommand, ActionCommandManager and
// FileCommandManager in actions/runner 2.336. It is stricter in one way: it
// takes any name for a command, since a later runner may know more of them.
package runnertest

import (
	"fmt"
	"strings"
	"unicode"
)

// Command is a workflow command, with its escapes undone.
type Command struct {
	Name       string
	Properties map[string]string
	Data       string
}

// Log is what the runner made of one stream.
type Log struct {
	// Commands were obeyed. Those that stop and resume commands are left out.
	Commands []Command
	// Ignored would have been obeyed, had commands not been stopped.
	Ignored []Command
	// Text holds every other line, and Unguarded those of them that came while commands were on.
	Text, Unguarded []string
	// Stopped is true if the stream ended with commands stopped.
	Stopped bool
}

// Read reads a stream as the runner does.
func Read(stream string) Log {
	var log Log
	var token string
	// .NET's StreamReader drops a byte order mark, and ends a line at CR, LF or both.
	stream = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\ufeff"))
	for line := range strings.Lines(stream) {
		line = strings.TrimSuffix(line, "\n")
		command, ok := parse(line)
		switch {
		case !ok:
			log.Text = append(log.Text, line)
			if !log.Stopped {
				log.Unguarded = append(log.Unguarded, line)
			}
		case log.Stopped && strings.EqualFold(command.Name, token):
			log.Stopped = false
		case log.Stopped:
			log.Ignored = append(log.Ignored, command)
		case strings.EqualFold(command.Name, "stop-commands"):
			log.Stopped, token = true, command.Data
		default:
			log.Commands = append(log.Commands, command)
		}
	}
	return log
}

func parse(line string) (Command, bool) {
	// unicode.IsSpace is the set that .NET's TrimStart removes.
	if rest, ok := strings.CutPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::"); ok {
		if head, data, ok := strings.Cut(rest, "::"); ok {
			return newCommand(head, ",", data), true
		}
	}
	if _, rest, ok := strings.Cut(line, "##["); ok {
		if head, data, ok := strings.Cut(rest, "]"); ok {
			return newCommand(head, ";", data), true
		}
	}
	return Command{}, false
}

func newCommand(head, separator, data string) Command {
	name, properties, _ := strings.Cut(head, " ")
	c := Command{Name: name, Properties: map[string]string{}, Data: unescape(data, "\r\n%")}
	for property := range strings.SplitSeq(strings.TrimSpace(properties), separator) {
		if key, value, ok := strings.Cut(property, "="); ok {
			c.Properties[key] = unescape(value, "\r\n:,%")
		}
	}
	return c
}

func unescape(s, characters string) string {
	for _, c := range characters {
		s = strings.ReplaceAll(s, fmt.Sprintf("%%%02X", c), string(c))
	}
	return s
}

// Outputs reads $GITHUB_OUTPUT, and fails where the runner would fail the step.
func Outputs(file string) (map[string]string, error) {
	outputs := map[string]string{}
	for file != "" {
		var line string
		line, file, _ = strings.Cut(file, "\n")
		name, delimiter, heredoc := strings.Cut(line, "<<")
		switch {
		case line == "":
		case strings.Contains(name, "="):
			name, value, _ := strings.Cut(line, "=")
			outputs[name] = value
		case heredoc && name != "" && delimiter != "":
			value, rest, closed := strings.Cut("\n"+file+"\n", "\n"+delimiter+"\n")
			if !closed {
				return nil, fmt.Errorf("output %q never ends", name)
			}
			outputs[name], file = strings.TrimPrefix(value, "\n"), rest
		default:
			return nil, fmt.Errorf("%q is not an output", line)
		}
	}
	return outputs, nil
}
