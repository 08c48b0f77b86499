// Package demo plays a pull request through the real server, with stand-ins for
// GitHub and the models. All that it prints of the review is read back from the
// stand-in GitHub.
package demo

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"

	"harness/internal/fakegithub"
	"harness/internal/forge"
	"harness/internal/report"
)

type story struct {
	out    io.Writer
	colour bool
	stage
	repo *fakegithub.Repo
	pull *fakegithub.Pull
}

// Play tells the story to out.
func Play(ctx context.Context, out io.Writer, colour bool) error {
	return onStage(ctx, func(ctx context.Context, on stage) error {
		s := &story{out: out, colour: colour, stage: on}
		return s.tell(ctx)
	})
}

func (s *story) tell(ctx context.Context) error {
	s.say("This is the real server, on SQLite. GitHub is a stand-in, and the models' answers are prepared:\n"+
		"nothing leaves this machine, and nothing here shows how well a model reviews.", color.FgYellow)
	s.repo = s.github.NewRepo("acme/checkout", commit("main"))
	s.repo.SetRole("dev", "write")
	s.github.Install(s.repo)

	s.say("\n1. A pull request is opened: \"Retry a charge after a timeout\".\n"+
		"   One model predicts from the title and file names. Two vendors read, and each checks the other's blockers.\n", color.Bold)
	s.repo.Commit("retry", "Retry a charge after a timeout", commit("first"))
	s.pull = s.repo.OpenPull(fakegithub.PullOptions{Branch: "retry", Title: "Retry a charge after a timeout", Body: "The gateway times out now and then."})
	if err := s.verdict(ctx, true); err != nil {
		return err
	}

	s.say("\n2. The author pushes a fix. The changed patch is read, and the blocker is rechecked.\n", color.Bold)
	s.pull.Push(commit("second"))
	if err := s.verdict(ctx, false); err != nil {
		return err
	}

	s.say("\n3. The branch is rebased onto a newer main. The patch is the same, so its verdict carries over.\n", color.Bold)
	s.repo.Commit("main", "Add a README", fakegithub.Files{"README.md": "# Checkout\n"})
	calls := len(s.models.Calls())
	s.pull.Rebase(commit("second"))
	if _, err := s.await(ctx); err != nil {
		return err
	}
	s.say(fmt.Sprintf("Model calls: %d", len(s.models.Calls())-calls))
	s.gate()

	s.say("\nNext: set HARNESS_MODELS and a key, and run `harness review` in a checkout of your own.")
	return nil
}

// await returns the report of the pull request's head, once its check and its summary are there.
func (s *story) await(ctx context.Context) (report.Report, error) {
	head := s.pull.Head()
	err := until(ctx, func() bool {
		comments := s.pull.Comments()
		return s.repo.Conclusion(head) != "" && len(comments) > 0 && strings.Contains(comments[0].Body, report.Short(head))
	})
	if err != nil {
		return report.Report{}, fmt.Errorf("wait for the verdict: %w", err)
	}
	checks := s.repo.Checks(head)
	reports, err := report.Detach(checks[len(checks)-1].Text)
	if err != nil {
		return report.Report{}, err
	}
	return reports[0], nil
}

func (s *story) verdict(ctx context.Context, first bool) error {
	r, err := s.await(ctx)
	if err != nil {
		return err
	}
	if !first {
		r.Predictions = nil
	}
	fmt.Fprint(s.out, r.Text(s.colour))
	if first {
		s.say(fmt.Sprintf("On the pull request: %d inline comments and one summary.", len(s.pull.Inline())))
	}
	s.gate()
	return nil
}

func (s *story) gate() {
	conclusion := s.repo.Conclusion(s.pull.Head())
	if s.pull.Mergeable() {
		s.say(fmt.Sprintf("✓ %s: %s. GitHub allows the merge.", forge.GateCheck, conclusion), color.Bold, color.FgGreen)
	} else {
		s.say(fmt.Sprintf("✗ %s: %s. GitHub refuses the merge.", forge.GateCheck, conclusion), color.Bold, color.FgRed)
	}
}

func (s *story) say(text string, style ...color.Attribute) {
	fmt.Fprintln(s.out, report.Paint(text, s.colour, style...))
}
