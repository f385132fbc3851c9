package backend

import (
	"context"

	"github.com/org/verify-action/internal/sandbox"
)

func openEngine(context.Context, string, string, string) (sandbox.Backend, error) {
	return nil, &sandbox.Error{Trouble: sandbox.Unavailable, Message: "this build has no engine backend"}
}
