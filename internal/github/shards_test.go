package github_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/verify-action/internal/github"
	"github.com/org/verify-action/internal/github/githubtest"
)

func TestFetchShardsTakesEachOnesLatestAttempt(t *testing.T) {
	server := githubtest.New(t)
	add := func(name string) string {
		server.AddArtifact(githubtest.Artifact{Name: name, Zip: []byte(name), Digest: githubtest.Digest([]byte(name))})
		return name
	}
	shard := func(label string, index, attempt int) string {
		return add(github.ShardArtifactName(github.Context{RunAttempt: attempt}, label, index, 3))
	}
	long := strings.Repeat("long label ", 20)
	// Shard 3 ran in two jobs, which is for merge to refuse.
	want := []string{shard("test (1)", 1, 10), shard(long, 2, 1), shard("test", 3, 2), shard("test", 3, 2)}
	shard("test (1)", 1, 9)
	shard("test", 3, 1)
	add(github.ArtifactName(github.Context{}, "merge"))
	add("coverage")
	env, dir := github.ArtifactEnvFrom(func(name string) string { return server.Env()[name] }), t.TempDir()
	got, err := github.FetchShards(t.Context(), env, dir, 1<<20)
	if slices.Sort(want); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	for _, name := range got {
		if data, _ := os.ReadFile(filepath.Join(dir, name+".zip")); string(data) != name {
			t.Errorf("%s holds %q", name, data)
		}
	}

	server.AddArtifact(githubtest.Artifact{Name: "verify-shard-1-of-3-x-1-aaaaaaaa", Zip: []byte("changed"), Digest: githubtest.Digest(nil)})
	if _, err := github.FetchShards(t.Context(), env, t.TempDir(), 1<<20); err == nil || !strings.Contains(err.Error(), "damaged or changed") {
		t.Errorf("a wrong digest: %v", err)
	}
}
