package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A vendor is a model that answers by a function, and keeps its requests.
type vendor struct {
	answer   func(n int, req Request) (Reply, error) // n counts from 0
	requests []Request
}

func (v *vendor) Complete(_ context.Context, req Request) (Reply, error) {
	v.requests = append(v.requests, req)
	return v.answer(len(v.requests)-1, req)
}

func (v *vendor) model(id string, window int) *Model {
	return &Model{ID: id, Window: window, MaxOutput: 4000, Client: v}
}

func (v *vendor) last() Request { return v.requests[len(v.requests)-1] }

// results returns the tool results that end request n.
func (v *vendor) results(n int) []ToolResult {
	messages := v.requests[n].Messages
	return messages[len(messages)-1].Results
}

// script gives each Reply or error in turn, and panics when it runs out.
func script(steps ...any) *vendor {
	return &vendor{answer: func(n int, _ Request) (Reply, error) {
		if err, ok := steps[n].(error); ok {
			return Reply{}, err
		}
		return steps[n].(Reply), nil
	}}
}

func always(step any) *vendor { return script(slices.Repeat([]any{step}, 1000)...) }

func failure(kind FailureKind) error { return &Failure{Kind: kind, Detail: "by the script"} }

func toolCall(name string, args any) ToolCall {
	return ToolCall{ID: "id", Name: name, Arguments: string(must(json.Marshal(args)))}
}

func calling(name string, args any) Reply { return Reply{Calls: []ToolCall{toolCall(name, args)}} }

func submit(text string) Reply { return calling("submit_document", Document{text}) }

func checkpointOf(next string) Reply {
	none := []string{}
	return calling("submit_checkpoint", checkpoint{"goal", none, none, none, none, none, next})
}

func isCheckpoint(req Request) bool { return req.System == checkpointPrompt }

type emitArgs struct {
	Tag   string `json:"tag"`
	Text  string `json:"text,omitempty"`
	Times int    `json:"times,omitempty"`
}

// emit is a tool whose output is a tag and then repeated text.
var emit = NewTool("emit", "Emits text.", func(_ context.Context, args emitArgs, _ int) (string, error) {
	return "<" + args.Tag + ">" + strings.Repeat(args.Text, args.Times), nil
})

// read is a call with 10,000 bytes of output.
func read(n int) Reply { return calling("emit", emitArgs{fmt.Sprint("read-", n), "some code\n", 1000}) }

func task(tools ...Tool) Task[Document] {
	return Task[Document]{Name: "agent", System: "You review.", Prompt: "THE TASK", Tools: tools, Submit: "submit_document"}
}

// contents is all the text of a request's messages.
func contents(req Request) string {
	var b strings.Builder
	for _, m := range req.Messages {
		b.WriteString(m.Text)
		if m.Reply != nil {
			b.WriteString(m.Reply.Text)
			for _, call := range m.Reply.Calls {
				b.WriteString(call.Name + call.Arguments)
			}
		}
		for _, r := range m.Results {
			b.WriteString(r.Text)
		}
	}
	return b.String()
}

var errKilled = errors.New("killed")

// A log is a journal that passes its events through JSON, as a store does.
type log struct {
	events []Event
	broken bool
}

func (l *log) Append(_ context.Context, e Event) error {
	if l.broken {
		return errKilled
	}
	var stored Event
	err := json.Unmarshal(must(json.Marshal(e)), &stored)
	l.events = append(l.events, stored)
	return err
}

func (l *log) Events(context.Context) ([]Event, error) { return slices.Clone(l.events), nil }

// count counts the events of a kind whose detail has a prefix.
func (l *log) count(kind EventKind, prefix string) (n int) {
	for _, e := range l.events {
		if e.Kind == kind && strings.HasPrefix(e.Detail, prefix) {
			n++
		}
	}
	return n
}

func session(opts Options) *Session { return must(NewSession(context.Background(), opts)) }

// finish runs a task that has to succeed.
func finish(t *testing.T, s *Session, task Task[Document]) Answer[Document] {
	t.Helper()
	answer, err := Run(t.Context(), s, s.Models("read"), task)
	if err != nil {
		t.Fatalf("Run: %v; failures: %v", err, s.Failures())
	}
	return answer
}

func only(v *vendor, window int) Options { return Options{Models: []*Model{v.model("a", window)}} }

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.2000s", part, text)
		}
	}
}
