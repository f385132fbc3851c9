package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration returns d with the precision that a reader cares for: "41ms", "2.3s", "4m12s".
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	default:
		return d.Round(time.Second).String()
	}
}

// Millis is Duration for a number of milliseconds.
func Millis(ms int64) string {
	return Duration(time.Duration(ms) * time.Millisecond)
}

// Size returns a number of bytes as "512 B", "1.5 MiB" or "4 GiB".
func Size(n int64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	value := float64(n)
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + " " + units[0]
}

// Count returns "1 check" or "2 checks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
