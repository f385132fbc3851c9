package plan

import (
	"fmt"
	"slices"
	"strings"
)

// reservedEnv holds the names that we set in the sandbox.
var reservedEnv = []string{"VERIFY_REPORTS", "VERIFY_DEPS"}

// isEnvName allows dots and dashes, which Java and npm settings use.
func isEnvName(name string) bool {
	return madeOf(name, "_.-") && !strings.ContainsAny(name[:1], "0123456789.-")
}

func checkEnv(name, value string) error {
	if !isEnvName(name) {
		return fmt.Errorf("%s is not a variable's name: start with a letter or _, then use letters, digits, _, . and -", quote(name))
	}
	if slices.Contains(reservedEnv, name) {
		return fmt.Errorf("%s is set by verify-action and cannot be changed; remove it", name)
	}
	if err := checkArgument(name + "=" + value); err != nil {
		return fmt.Errorf("%s %w", clip(name, 80), err)
	}
	return nil
}

// cutEnv reads NAME=value.
func cutEnv(entry string) (name, value string, err error) {
	name, value, ok := strings.Cut(entry, "=")
	if !ok {
		return "", "", fmt.Errorf("%s has no value: write NAME=value, since nothing of the host's environment is passed on", quote(entry))
	}
	return name, value, checkEnv(name, value)
}
