package workspace

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"harness/agent"
	"harness/internal/markdown"
)

// Explain adds to [agent.ErrNoAnswer] why each model failed, for people. It leaves other errors alone.
func Explain(err error, session *agent.Session) error {
	if errors.Is(err, agent.ErrNoAnswer) {
		failures := session.Failures()
		for _, id := range slices.Sorted(maps.Keys(failures)) {
			err = fmt.Errorf("%w; %s: %s", err, markdown.Code(id), failures[id].Error())
		}
	}
	return err
}
