package oci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

// A helper may be waiting for a person to unlock a keyring.
const helperTimeout = time.Minute

// invoker is the user whose credentials are used. go-containerregistry's own
// keychain would look in root's home under sudo, and run helpers as root.
type invoker struct {
	// sudo, name and home are set if root acts for that user.
	sudo       account
	name, home string
}

func currentInvoker() invoker {
	if os.Geteuid() != 0 {
		return invoker{}
	}
	who := invoker{name: os.Getenv("SUDO_USER"), home: os.Getenv("SUDO_HOME")}
	uid, gid := os.Getenv("SUDO_UID"), os.Getenv("SUDO_GID")
	if who.name != "" {
		if found, err := user.Lookup(who.name); err == nil {
			uid, gid, who.home = found.Uid, found.Gid, cmp.Or(who.home, found.HomeDir)
		}
	}
	who.sudo.uid, _ = strconv.Atoi(uid)
	who.sudo.gid, _ = strconv.Atoi(cmp.Or(gid, uid))
	if who.sudo.uid == 0 {
		return invoker{}
	}
	return who
}

// files returns where Docker, and then Podman, keep this user's logins.
func (who invoker) files() (files []string) {
	add := func(dir string, name ...string) {
		if dir != "" {
			files = append(files, filepath.Join(dir, filepath.Join(name...)))
		}
	}
	if dir := os.Getenv("DOCKER_CONFIG"); dir != "" {
		add(dir, "config.json")
		return files
	}
	home, _ := os.UserHomeDir()
	add(who.home, ".docker", "config.json")
	add(home, ".docker", "config.json")
	add(os.Getenv("REGISTRY_AUTH_FILE"))
	add(os.Getenv("XDG_RUNTIME_DIR"), "containers", "auth.json")
	add(cmp.Or(who.home, home), ".config", "containers", "auth.json")
	return files
}

// login is what is known for one registry.
type login struct {
	authn.AuthConfig
	// problem says why credentials could not be read. It is told only if the
	// registry asks for some, so that a broken helper stops no public image.
	problem string
}

func (l *login) found() bool {
	return l.Password != "" || l.IdentityToken != "" || l.RegistryToken != ""
}

func (l *login) authenticator() authn.Authenticator {
	if !l.found() {
		return authn.Anonymous
	}
	return authn.FromConfig(l.AuthConfig)
}

func (who invoker) login(ctx context.Context, repo name.Repository) *login {
	var problem string
	for _, file := range who.files() {
		auth, err := who.loginFrom(ctx, file, repo)
		if l := (&login{AuthConfig: auth}); l.found() {
			return l
		}
		if err != nil {
			problem = cmp.Or(problem, err.Error())
		}
	}
	return &login{problem: problem}
}

// loginFrom never quotes the file or a helper's answer, which hold secrets.
func (who invoker) loginFrom(ctx context.Context, file string, repo name.Repository) (auth authn.AuthConfig, err error) {
	data, err := readDocumentFile(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return auth, nil
	} else if err != nil {
		return auth, fmt.Errorf("your %s cannot be read (%s)", filepath.Base(file), reason(err))
	}
	var saved struct {
		Auths       map[string]json.RawMessage
		CredHelpers map[string]string
		CredsStore  string
	}
	if decode(data, &saved) != nil {
		return auth, fmt.Errorf("your %s is not valid JSON", filepath.Base(file))
	}

	host := serverName(repo.RegistryStr())
	helper := saved.CredsStore
	for _, key := range slices.Sorted(maps.Keys(saved.CredHelpers)) {
		if serverName(key) == host {
			helper = saved.CredHelpers[key]
		}
	}
	if helper != "" {
		server := repo.RegistryStr()
		if server == name.DefaultRegistry {
			server = authn.DefaultAuthKey
		}
		if auth, err = who.askHelper(ctx, helper, server); auth != (authn.AuthConfig{}) {
			return auth, nil
		}
	}
	// Podman may have a login for each namespace. The longest that fits wins.
	best := ""
	for _, key := range slices.Sorted(maps.Keys(saved.Auths)) {
		scope := serverName(key)
		var entry authn.AuthConfig
		if len(scope) <= len(best) || !strings.HasPrefix(host+"/"+repo.RepositoryStr()+"/", scope+"/") {
			continue
		}
		if decode(saved.Auths[key], &entry) != nil {
			err = fmt.Errorf("the entry for it in your %s is not valid", filepath.Base(file))
		} else if entry != (authn.AuthConfig{}) {
			auth, best = entry, scope
		}
	}
	return auth, err
}

// serverName gives the many spellings of a key in a config one form.
func serverName(key string) string {
	if _, rest, isURL := strings.Cut(key, "://"); isURL {
		key, _, _ = strings.Cut(rest, "/")
	}
	host, namespace, _ := strings.Cut(strings.ToLower(key), "/")
	if host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	return strings.TrimSuffix(host+"/"+namespace, "/")
}

func (who invoker) askHelper(ctx context.Context, helper, server string) (auth authn.AuthConfig, err error) {
	program := "docker-credential-" + helper
	failed := func(why string) error { return fmt.Errorf("your helper %s failed (%s)", quote(program), why) }
	if strings.ContainsAny(helper, `/\`) {
		return auth, failed("its name is a path")
	}
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "get")
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(server), time.Second
	if who.sudo.uid != 0 {
		if err := runAs(cmd, who.sudo); err != nil {
			return auth, failed(err.Error())
		}
		cmd.Env = append(os.Environ(), "HOME="+who.home, "USER="+who.name, "LOGNAME="+who.name)
	}
	output, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return auth, failed("it is not on PATH")
	case err != nil && bytes.Contains(output, []byte("credentials not found")):
		return auth, nil
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return auth, failed(reason(err))
	}
	var answer struct{ Username, Secret string }
	if decode(output, &answer) != nil {
		return auth, failed("its answer is not JSON")
	}
	if answer.Username == "<token>" {
		return authn.AuthConfig{IdentityToken: answer.Secret}, nil
	}
	return authn.AuthConfig{Username: answer.Username, Password: answer.Secret}, nil
}
