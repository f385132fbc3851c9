package verify

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/sandbox"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// environment is a sandbox's variables. Nothing of the host's is in it.
type environment map[string]string

// newEnvironment is the image's, and then ours.
func newEnvironment(image []string) environment {
	env := environment{"PATH": defaultPath}
	for _, entry := range image {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env.with(map[string]string{"HOME": sandbox.Home, "USER": sandbox.User, "CI": "true", "VERIFY_REPORTS": sandbox.Reports, "VERIFY_DEPS": sandbox.Deps})
}

func (env environment) with(more ...map[string]string) environment {
	for _, variables := range more {
		maps.Copy(env, variables)
	}
	return env
}

// expanded adds a preset's variables, which may build on three of ours.
func (env environment) expanded(more ...map[string]string) environment {
	for _, variables := range more {
		known := strings.NewReplacer("$VERIFY_DEPS", sandbox.Deps, "$VERIFY_REGISTRY", env["VERIFY_REGISTRY"], "$PATH", env["PATH"])
		for name, value := range variables {
			env[name] = known.Replace(value)
		}
	}
	return env
}

func (env environment) list() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
