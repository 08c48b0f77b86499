package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"harness/agent"
	"harness/internal/local"
	"harness/review"
)

// What models do after their first request cannot be known without them, so it is assumed.
const (
	fewTurns, manyTurns = 2, 15 // in which a reader uses tools
	turnOutput          = 500   // tokens that the model writes in such a turn
	turnResults         = 2500  // and that its tools return
	answerOutput        = 2000
)

var assumptions = fmt.Sprintf("Each review was run up to its first model requests, which were measured and not sent. The rest is assumed: "+
	"a reader takes %d to %d turns with tools, each writes %d tokens and reads %d more, the earlier turns are cached, and an answer has %d. "+
	"Verifying blockers and reviewing later pushes cost extra, and no cap is applied.", fewTurns, manyTurns, turnOutput, turnResults, answerOutput)

// A Range is an estimate, in US dollars.
type Range struct {
	Low  float64 `json:"low_usd"`
	High float64 `json:"high_usd"`
}

func (r Range) String() string { return dollars(r.Low) + " to " + dollars(r.High) }

// Estimate prices each pull request's review. It calls no model, so the Reviewer may be an offline one.
func (b Backtest) Estimate(ctx context.Context) (Result, error) {
	models := b.Reviewer.Options(b.Repo).Models
	if len(models) == 0 {
		return Result{}, fmt.Errorf("the operator allows no model to see %s", b.Repo)
	}
	var ids []string
	for _, m := range models {
		if ids = append(ids, m.ID); m.Price == nil {
			return Result{}, fmt.Errorf("%s has no known price: give it one under `models` in the operator's file", m.ID)
		}
	}
	result, err := b.run(ctx, b.rehearse)
	result.Method = "At the prices of " + strings.Join(ids, ", ") + ". " + assumptions
	return result, err
}

// rehearse runs the real review with an understudy for each model, so that the requests are the real ones.
func (b Backtest) rehearse(ctx context.Context, c local.Change, into *Pull) error {
	var total bill
	opts := b.Reviewer.Options(b.Repo)
	opts.Connectors = nil
	for i, m := range opts.Models {
		standIn := *m
		standIn.Client, opts.Models[i] = understudy{*m.Price, &total}, &standIn
	}
	session, err := agent.NewSession(ctx, opts)
	if err != nil {
		return err
	}
	ledger, err := review.Run(ctx, session, c.Input, review.Ledger{})
	if err != nil {
		return err
	}
	into.Outcome, into.Estimate, into.Problem = estimated, &total.Range, strings.Join(ledger.Status.Obstacles, " ")
	return nil
}

type bill struct {
	mu sync.Mutex
	Range
}

// An understudy is an [agent.Client] that bills each conversation, and submits an empty answer to it.
type understudy struct {
	price agent.Price
	bill  *bill
}

var emptyAnswers = map[string]string{"submit_predictions": `{"predictions": []}`, "submit_findings": `{"summary": "", "findings": []}`}

func (u understudy) Complete(_ context.Context, req agent.Request) (agent.Reply, error) {
	i := slices.IndexFunc(req.Tools, func(t agent.ToolSpec) bool { return emptyAnswers[t.Name] != "" })
	if i < 0 {
		return agent.Reply{}, errors.New("the review has a step that the estimate does not know")
	}
	if len(req.Messages) == 1 { // a later request only complains of the empty answer
		few, many := fewTurns, manyTurns
		if len(req.Tools) == 1 { // it can only submit
			few, many = 0, 0
		}
		u.bill.mu.Lock()
		defer u.bill.mu.Unlock()
		u.bill.Low += u.price.Of(conversation(req.Tokens(), few))
		u.bill.High += u.price.Of(conversation(req.Tokens(), many))
	}
	name := req.Tools[i].Name
	return agent.Reply{Calls: []agent.ToolCall{{ID: "answer", Name: name, Arguments: emptyAnswers[name]}}}, nil
}

// conversation is the usage of one that opens with so many tokens, and takes so many turns with tools before it answers.
func conversation(opening, turns int) agent.Usage {
	u := agent.Usage{Output: turns*turnOutput + answerOutput}
	for turn := range turns + 1 {
		u.CacheWrite = opening + turn*(turnOutput+turnResults) // each token is new once, so the last request is their sum
		u.Input += u.CacheWrite
	}
	u.Cached = u.Input - u.CacheWrite
	return u
}
