package runnertest

import (
	"strings"

	"pgregory.net/rapid"
)

// Hostile generates pieces of workflow commands, escapes, Markdown and broken
// UTF-8 in any order. Random bytes alone would hardly ever spell one.
func Hostile() *rapid.Generator[string] {
	commands := []string{":", "::", "::error::x", ":error::x", "error::", "#", "##", "[", "##[error]x", "[error]x", "vso", "%0A", "%", ","}
	spaces := []string{"\n", "\r", "\r\n", " ", "\t", "\v", "\f", "\u0085", "\u00a0", "\u2028", "\u3000", "\ufeff", "\u200b", "\u200d", "\u0301"}
	escapes := []string{"\x1b", "\x1b[", "\x1b[31m", "\x1b[0m", "m", "\x1b[2J", "\x1b]0;", "\a", "\x1b\\", "\b", "\x00", "\u009b", "\u202e", "\xe2\x80", "\xae", "\xff", "é", "😀"}
	markup := []string{
		"`", "``", "\n```\n", "|", `\`, "*", "~~", "</pre>", "</code>", "</details>", "<img src=x>", "<!--", "&lt;", "\n\n", "\n# ",
		"[a](b)", "![a](b)", "https://link.test", "www.link.test", "a@link.test", "@someone", "'", "$(x)", "\nverdict=passed\n",
	}
	piece := rapid.OneOf(rapid.SampledFrom(commands), rapid.SampledFrom(spaces), rapid.SampledFrom(escapes), rapid.SampledFrom(markup))
	return rapid.Map(rapid.SliceOfN(piece, 0, 24), func(pieces []string) string { return strings.Join(pieces, "") })
}

// Chunks cuts s at random, as a pipe may.
func Chunks(t *rapid.T, s string) [][]byte {
	var chunks [][]byte
	for len(s) > 0 {
		n := rapid.IntRange(1, len(s)).Draw(t, "chunk")
		chunks, s = append(chunks, []byte(s[:n])), s[n:]
	}
	return chunks
}
