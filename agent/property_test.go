package agent

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var texts = []string{"func plain() error { return nil }\n", "x9$Q", "重试会导致重复扣款。\n", "汉", "\n"}

// A trial is one random conversation, with a vendor that checks each request.
type trial struct {
	t       *rapid.T
	window  int
	density float64 // the vendor's tokens for each estimated one, in all but the task
	silent  bool    // it reports no usage
	prompt  string
	plan    []Reply

	turn    int
	notes   []string
	refused int // the size of the last request, if it was too long
	before  Request
}

func (tr *trial) tokens(req Request) int {
	n := req.Tokens()
	return n + int(float64(max(0, n-Tokens(tr.prompt)-500))*(tr.density-1))
}

func (tr *trial) answer(_ int, req Request) (Reply, error) {
	size := tr.tokens(req)
	if req.Tokens()+req.MaxOutput > tr.window {
		tr.t.Fatalf("a request of %d estimated tokens went to a window of %d", req.Tokens(), tr.window)
	}
	tooLong := size+req.MaxOutput > tr.window
	if isCheckpoint(req) {
		if tooLong {
			return Reply{}, failure(TooLong)
		}
		return checkpointOf(strings.Repeat("下一步", 300)), nil
	}
	if tr.refused > 0 && size >= tr.refused {
		tr.t.Fatalf("after %d tokens were refused, %d were sent", tr.refused, size)
	}
	if tr.refused = 0; tooLong {
		tr.refused = size
		return Reply{}, failure(TooLong)
	}
	tr.check(req)
	reply := tr.plan[tr.turn]
	if !tr.silent {
		reply.Usage.Input = size
	}
	tr.turn, tr.before = tr.turn+1, req
	return reply, nil
}

func (tr *trial) check(req Request) {
	t, messages := tr.t, req.Messages
	if !strings.HasPrefix(messages[0].Text, tr.prompt) {
		t.Fatal("the task was lost")
	}
	if was := tr.before.Messages; len(messages) > 1 && !reflect.DeepEqual(messages[:len(messages)-2], was) {
		t.Fatal("the history was edited in place")
	}
	for i := 1; i < len(messages); i += 2 {
		if !slices.EqualFunc(messages[i].Reply.Calls, messages[i+1].Results, func(c ToolCall, r ToolResult) bool {
			return c.ID == r.CallID && r.Text != "" && len(r.Text) <= maxResultBytes && strings.Count(r.Text, "\n") < MaxResultLines
		}) {
			t.Fatalf("the calls of message %d lack results within the caps", i)
		}
	}
	if tr.turn == 0 {
		return
	}
	all := contents(req)
	for i, call := range tr.plan[tr.turn-1].Calls {
		switch {
		case i >= maxCallsPerTurn:
		case call.Name == "note":
			tr.notes = append(tr.notes, "finding "+call.ID)
		case !strings.Contains(all, "<"+call.ID+">") && !strings.Contains(all, describe(call)+"; its result is set aside as r"):
			t.Fatalf("call %s has neither its result nor a handle", call.ID)
		}
	}
	for _, note := range tr.notes {
		if !strings.Contains(all, note) {
			t.Fatalf("the note %q was lost", note)
		}
	}
}

func drawPlan(t *rapid.T) []Reply {
	var plan []Reply
	for turn := range rapid.IntRange(1, 25).Draw(t, "turns") {
		reply := Reply{Text: strings.Repeat(rapid.SampledFrom(texts).Draw(t, "remark"), rapid.IntRange(0, 30).Draw(t, "remarks"))}
		for i := range rapid.SampledFrom([]int{1, 1, 2, 5, 12, 40}).Draw(t, "calls") {
			id := fmt.Sprintf("%d.%d.", turn, i)
			call := toolCall("emit", emitArgs{id, rapid.SampledFrom(texts).Draw(t, "text"), rapid.SampledFrom([]int{0, 9, 400, 3000}).Draw(t, "times")})
			if i == 1 && turn%3 == 0 {
				call = toolCall("note", noteArgs{"finding " + id})
			}
			call.ID = id
			reply.Calls = append(reply.Calls, call)
		}
		plan = append(plan, reply)
	}
	return append(plan, submit("done"))
}

// TestMain fixes the seed. To try others: go test ./agent -rapid.seed 0 -rapid.checks 5000
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func TestAnyConversationFitsAnyWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr := &trial{
			t: t, plan: drawPlan(t), silent: rapid.Bool().Draw(t, "silent"),
			window:  rapid.OneOf(rapid.IntRange(8000, 20_000), rapid.IntRange(8000, 300_000)).Draw(t, "window"),
			density: rapid.SampledFrom([]float64{0.6, 1, 1.3, 1.6}).Draw(t, "density"),
		}
		opts := only(&vendor{answer: tr.answer}, tr.window)
		if kind := rapid.SampledFrom([]FailureKind{"", "", Unavailable, TooLong, Refused}).Draw(t, "compact"); kind != "" {
			opts.Models = append(opts.Models, always(failure(kind)).model("compact", 8000))
			opts.Roles = map[string][]string{"compact": {"compact"}}
		}
		task, text := task(emit), rapid.SampledFrom(texts).Draw(t, "task")
		room := task.Room(opts.Models[:1]) * rapid.SampledFrom([]int{0, 1, 2}).Draw(t, "halves") / 2
		task.Prompt += strings.Repeat(text, room/Tokens(text))
		tr.prompt = task.Prompt
		s := session(opts)
		if answer, err := Run(t.Context(), s, opts.Models[:1], task); err != nil || answer.Value.Markdown != "done" {
			t.Fatalf("at turn %d: %v; %v", tr.turn, err, s.Failures())
		}
	})
}
