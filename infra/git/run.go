package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// settings override the user's configuration in every command.
var settings = []string{
	"core.hooksPath=" + os.DevNull,
	"core.fsmonitor=",
	"core.splitIndex=false", // its shared half would be written to the repository
	"core.safecrlf=false",   // mixed line endings are no reason to refuse a review
	"gc.auto=0",
	"maintenance.auto=false",
	"fetch.writeCommitGraph=false",
}

// locators would point git away from the checkout. A hook that calls us has some set.
var locators = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
}

func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(locators, name)
	})
	return append(env,
		"GIT_OPTIONAL_LOCKS=0",     // or a submodule's index is refreshed
		"GIT_NO_REPLACE_OBJECTS=1", // content must match its hash
		// A partial clone fetches what it lacks, and must fail rather than prompt.
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never",
		"SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force",
	)
}

// A command is one run of git.
type command struct {
	*exec.Cmd
	name   string
	stderr bytes.Buffer
}

func (c *Checkout) command(ctx context.Context, args ...string) *command {
	global := []string{"-C", c.root, "-c", "lfs.storage=" + filepath.Join(c.temp, "lfs")}
	for _, s := range settings {
		global = append(global, "-c", s)
	}
	cmd := &command{Cmd: exec.CommandContext(ctx, "git", append(global, args...)...), name: args[0]}
	cmd.Env = slices.Clone(c.env)
	cmd.Stderr = &cmd.stderr
	cmd.WaitDelay = 2 * time.Second // a child of a killed git may hold its pipes open
	return cmd
}

func (cmd *command) output(ctx context.Context) (string, error) {
	out, err := cmd.Output()
	if err != nil {
		return "", cmd.explain(ctx, err)
	}
	return string(out), nil
}

// explain adds what git said to the error of a command that has ended.
func (cmd *command) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if said := strings.TrimSpace(cmd.stderr.String()); said != "" {
		return fmt.Errorf("git %s: %s (%w)", cmd.name, said, err)
	}
	return fmt.Errorf("git %s: %w", cmd.name, err)
}

// line runs git, and returns its output without the final newline.
func (c *Checkout) line(ctx context.Context, args ...string) (string, error) {
	out, err := c.command(ctx, args...).output(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

// lookUp is line for a query that exits with 1 when it has no answer, which is then "".
func (c *Checkout) lookUp(ctx context.Context, args ...string) (string, error) {
	out, err := c.line(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

// records splits output in which each record ends with a NUL.
func records(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}
