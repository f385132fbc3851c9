package github

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/verify-action/internal/github/githubtest"
)

func artifactService(t *testing.T) (*githubtest.Server, ArtifactEnv) {
	s := githubtest.New(t)
	env := ArtifactEnvFrom(lookup(s.Env()))
	env.Clock = s.Clock
	return s, env
}

func TestUploadArrivesWhole(t *testing.T) {
	dir, data := t.TempDir(), make([]byte, blockSize+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	must(t, os.WriteFile(filepath.Join(dir, "big"), data, 0o644))
	must(t, os.Symlink("big", filepath.Join(dir, "link")))
	for name, prepare := range map[string]func(*githubtest.Server){
		"act":   (*githubtest.Server).LikeAct,
		"taken": func(s *githubtest.Server) { s.AddArtifact(githubtest.Artifact{Name: "verify-x"}) },
		"lost answers": func(s *githubtest.Server) {
			for _, part := range []string{"CreateArtifact", "blockid", "blocklist", "FinalizeArtifact"} {
				s.Inject("", part, githubtest.SecondaryLimit, githubtest.LostAnswer)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, env := artifactService(t)
			prepare(s)
			got, err := UploadArtifact(t.Context(), env, "verify-x", dir)
			must(t, err)
			stored := s.Artifacts()[len(s.Artifacts())-1]
			if got.ID != stored.ID || got.Name != stored.Name || got.Digest != githubtest.Digest(stored.Zip) || !strings.Contains(got.URL, "/hello/actions/runs/42/artifacts/") {
				t.Errorf("got %+v", got)
			}
			zr, err := zip.NewReader(bytes.NewReader(stored.Zip), int64(stored.Size))
			must(t, err)
			if back, err := fs.ReadFile(zr, "big"); !bytes.Equal(back, data) || len(zr.File) != 1 {
				t.Errorf("%d files, %d bytes, %v", len(zr.File), len(back), err)
			}
		})
	}
}

func TestUploadErrorsHoldNoSecret(t *testing.T) {
	for _, part := range []string{"CreateArtifact", "blockid"} {
		for _, fault := range []githubtest.Fault{githubtest.LostRequest, githubtest.BadGateway, githubtest.OverQuota} {
			s, env := artifactService(t)
			s.Inject("", part, slices.Repeat([]githubtest.Fault{fault}, maxAttempts)...)
			_, err := UploadArtifact(t.Context(), env, "verify-x", t.TempDir())
			if err == nil || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), env.Token) {
				t.Errorf("%s, fault %d: %v", part, fault, err)
			}
		}
	}
}

func TestNoArtifactService(t *testing.T) {
	s, enterprise := artifactService(t)
	tokenless := enterprise
	enterprise.ServerURL, tokenless.Token = s.URL, ""
	for _, env := range []ArtifactEnv{enterprise, tokenless} {
		if _, err := UploadArtifact(t.Context(), env, "x", t.TempDir()); !errors.Is(err, ErrNoArtifactService) || len(s.Requests()) > 0 {
			t.Error(err)
		}
	}
}

func TestArtifactName(t *testing.T) {
	valid := regexp.MustCompile(`^verify-[\w.-]{1,120}$`)
	for _, label := range []string{"", "a/b: <c>\n", "日本", strings.Repeat("x", 999)} {
		if name := ArtifactName(Context{}, label); !valid.MatchString(name) || name == ArtifactName(Context{}, label) {
			t.Errorf("%q gives %q", label, name)
		}
	}
}
