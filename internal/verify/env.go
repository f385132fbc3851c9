package verify

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/sandbox"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// environment is the image's, then ours, then the plan's. Nothing of the host's is in it.
func environment(image []string, planned map[string]string) []string {
	env := map[string]string{"PATH": defaultPath}
	for _, entry := range image {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env[name] = value
		}
	}
	env["HOME"], env["USER"], env["CI"], env["VERIFY_REPORTS"] = sandbox.Home, sandbox.User, "true", sandbox.Reports
	maps.Copy(env, planned)
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
