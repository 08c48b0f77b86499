package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// testPatience ends a test that hangs. Nothing is timed by it.
const testPatience = 2 * time.Minute

// A process is a running command. It is killed when its test ends.
type process struct {
	w              *world
	cmd            *exec.Cmd
	stdout, stderr liveText
	done           chan struct{}
}

// run runs the program to its end.
func (w *world) run(args ...string) ended {
	w.t.Helper()
	return w.start(args...).wait()
}

// start starts the program.
func (w *world) start(args ...string) *process {
	w.t.Helper()
	return w.exec("harness", args...)
}

func (w *world) exec(program string, args ...string) *process {
	w.t.Helper()
	p := &process{w: w, cmd: w.command(program, args...), done: make(chan struct{})}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(w.stdin), &p.stdout, &p.stderr
	w.must(p.cmd.Start())
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // the exit code says it all
	}()
	w.t.Cleanup(func() {
		if <-p.done; w.t.Failed() && p.cmd.ProcessState.ExitCode() < 0 {
			w.t.Log(p.wait())
		}
	})
	return p
}

// command is for a test that connects the pipes itself.
func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, []string{}, time.Second
	for name, value := range w.env {
		if value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

func (p *process) over() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// await waits for the process to print a match on either stream, and returns it with its groups.
func (p *process) await(pattern string) (match []string) {
	p.w.t.Helper()
	re := regexp.MustCompile(pattern)
	p.w.until("it prints "+pattern, func() bool {
		over := p.over()
		match = re.FindStringSubmatch(p.stdout.String() + p.stderr.String())
		return match != nil || over
	})
	if match == nil {
		p.w.t.Fatalf("no match for %s: %s", pattern, p.wait())
	}
	return match
}

func (p *process) wait() ended {
	p.w.t.Helper()
	p.w.until(p.cmd.String()+" ends", p.over)
	return ended{p.w.t, strings.Join(p.cmd.Args, " "), p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// liveText can be read while it is written.
type liveText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *liveText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *liveText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// ended is what a command left behind.
type ended struct {
	t              *testing.T
	line           string
	code           int
	stdout, stderr string
}

func (r ended) String() string {
	return fmt.Sprintf("`%s` exited with %d\nstdout:\n%s\nstderr:\n%s", r.line, r.code, r.stdout, r.stderr)
}

// expect fails the test unless the command had that exit code, and each part is on its standard output.
func (r ended) expect(code int, parts ...string) ended {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("want exit code %d: %s", code, r)
	}
	r.holds(r.stdout, parts)
	return r
}

// fails fails the test unless the command could not finish, and each part is on its standard error.
func (r ended) fails(parts ...string) {
	r.t.Helper()
	r.expect(couldNotFinish).holds(r.stderr, parts)
}

// lacks fails the test if a part is on either stream.
func (r ended) lacks(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.stdout+r.stderr, part) {
			r.t.Errorf("unwanted %q: %s", part, r)
		}
	}
}

func (r ended) holds(text string, parts []string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("missing %q: %s", part, r)
		}
	}
}

// decode reads a command's standard output as JSON.
func (r ended) decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), into); err != nil {
		r.t.Fatalf("%v\n%s", err, r)
	}
}
