package retro

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"harness/bot/internal/workspace"
	"harness/internal/forge"
	"harness/internal/history"
	"harness/internal/markdown"
	"harness/internal/store"
	"harness/memory"
	"harness/repo"
	"harness/review"
)

// maxEach is how many events of one kind a retro is shown.
const maxEach = 10

// events returns what a merge cost.
func (r *retro) events(ctx context.Context, past history.Pull, change workspace.Change, asked bool) ([]memory.Event, error) {
	past.Findings = slices.DeleteFunc(past.Findings, func(f history.Finding) bool { return r.Settings.Withheld.Match(f.Path) })
	remarks, err := r.remarks(ctx)
	if err != nil {
		return nil, err
	}
	undone, err := r.undone(ctx, change, asked)
	if err != nil {
		return nil, err
	}
	if past.AtMerge == review.Clear {
		err = r.rememberPassed(ctx, change.Files)
	}
	return slices.Concat(fromFindings(past), remarks, fromFailures(past), undone), err
}

func fromFindings(past history.Pull) []memory.Event {
	var events []memory.Event
	for _, f := range past.Findings {
		kind := ""
		switch missed := len(past.Predictions) > 0 && slices.Contains(past.Misses, f.ID); {
		case f.Rule != "" || len(events) == maxEach:
			continue
		case f.FalsePositive():
			kind = "a finding that a person showed to be a false positive"
		case f.State == review.Fixed && f.Blocked && missed:
			kind = "a blocker that nobody predicted, and that was fixed"
		case f.State == review.Fixed && f.Blocked:
			kind = "a blocker that was fixed"
		case missed && f.Severity.Grave():
			kind = "a serious finding that nobody predicted"
		default:
			continue
		}
		events = append(events, memory.Event{ID: f.ID, Kind: kind,
			Text: fmt.Sprintf("%s\n%s: %s\n%s\nFix: %s\n%s", f.Title, f.Path, markdown.Clip(f.Quote, 400), f.Scenario, f.Fix, f.Note)})
	}
	return events
}

// fromFailures returns the CI failures that a later push answered.
func fromFailures(past history.Pull) []memory.Event {
	var events []memory.Event
	for _, f := range past.Failures {
		if f.Head != past.Head && len(events) < maxEach {
			events = append(events, memory.Event{ID: fmt.Sprint("CI", len(events)+1), Kind: "a CI failure that the change caused",
				Text: fmt.Sprintf("%s\n%s\nFix: %s", f.Job, f.Summary, f.Fix)})
		}
	}
	return events
}

// remarks returns the review comments that led to a change. Memory steers the gate, so a stranger's do not count.
func (r *retro) remarks(ctx context.Context) ([]memory.Event, error) {
	remarks, err := r.github.Remarks(ctx, r.Number)
	if err != nil {
		return nil, err
	}
	var events []memory.Event
	roles := map[string]forge.Role{}
	for _, remark := range remarks {
		if !remark.Outdated || remark.Author == r.pull.Author || r.Settings.Withheld.Match(remark.Path) || len(events) == maxEach {
			continue
		}
		if _, known := roles[remark.Author]; !known {
			if roles[remark.Author], err = workspace.RoleOf(ctx, r.github, remark.Author); err != nil {
				return nil, err
			}
		}
		if lines := repo.Lines(remark.Hunk); roles[remark.Author] >= forge.Write {
			events = append(events, memory.Event{ID: fmt.Sprint("C", len(events)+1), Kind: "a person's review comment that led to a change",
				Text: fmt.Sprintf("%s\nOn %s:\n%s", remark.Body, remark.Path, strings.Join(lines[max(0, len(lines)-6):], "\n"))})
		}
	}
	return events, nil
}

// What is remembered of the lines that the gate passed.
const (
	keepPassed  = 180 * 24 * time.Hour
	passedFiles = 100 // of one pull request
	passedLines = 500 // of one file
	passedPulls = 10  // that touched one file
)

type passed struct {
	Number int      `json:"number"`
	Lines  []uint32 `json:"lines"`
}

func (r *retro) passedKey(path string) string {
	return fmt.Sprintf("passed/%d/%s", r.Repo.ID, workspace.Digest(path))
}

// marks returns the hashes of those of a patch's lines that are picked, and long enough to mean something.
func marks(f repo.File, pick func(line repo.Line, besideEdit bool) bool) []uint32 {
	const shortest = 12
	var found []uint32
	for _, hunk := range f.Hunks {
		for i, line := range hunk {
			beside := slices.ContainsFunc(hunk[max(0, i-1):min(len(hunk), i+2)], func(l repo.Line) bool { return l.Sign() != " " })
			if text := strings.TrimSpace(line.Text); len(text) >= shortest && pick(line, beside) && len(found) < passedLines {
				h := fnv.New32a()
				h.Write([]byte(text))
				found = append(found, h.Sum32())
			}
		}
	}
	return found
}

func (r *retro) rememberPassed(ctx context.Context, files []repo.File) error {
	for _, f := range files[:min(len(files), passedFiles)] {
		added := marks(f, func(line repo.Line, _ bool) bool { return line.Old == 0 })
		if len(added) == 0 {
			continue
		}
		if _, err := store.Update(ctx, r.Board.Store, r.passedKey(f.Path()), keepPassed, func(all *[]passed) error {
			*all = slices.DeleteFunc(*all, func(p passed) bool { return p.Number == r.Number })
			*all = append((*all)[max(0, len(*all)-passedPulls+1):], passed{r.Number, added})
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

var (
	saysFix  = regexp.MustCompile(`(?i)\b(fix(e[sd])?|hotfix|bug(fix)?|regress\w*|revert\w*|roll ?back)\b|修复|回滚`)
	reverted = regexp.MustCompile(`(?i)\breverts [\w./-]*#([0-9]{1,9})\b`)
)

// undone returns the earlier pull requests that the gate passed and that this one reverts or fixes.
func (r *retro) undone(ctx context.Context, change workspace.Change, asked bool) ([]memory.Event, error) {
	if !asked && !saysFix.MatchString(r.pull.Title) && !reverted.MatchString(r.pull.Body) {
		return nil, nil
	}
	earlier := map[int][]string{} // the files concerned, by pull request
	if m := reverted.FindStringSubmatch(r.pull.Body); m != nil {
		number, _ := strconv.Atoi(m[1]) // nine digits at most
		earlier[number] = nil
	}
	for _, f := range change.Files[:min(len(change.Files), passedFiles)] {
		// A fix that only adds a guard removes nothing, but it stands next to what it mends.
		touched := marks(f, func(line repo.Line, besideEdit bool) bool { return line.Old != 0 && besideEdit })
		record, err := store.Load[[]passed](ctx, r.Board.Store, r.passedKey(f.Old.Path))
		if err != nil {
			return nil, err
		}
		for _, p := range record.Value {
			if p.Number != r.Number && slices.ContainsFunc(touched, func(mark uint32) bool { return slices.Contains(p.Lines, mark) }) {
				earlier[p.Number] = append(earlier[p.Number], f.Path())
			}
		}
	}
	var events []memory.Event
	for _, number := range slices.Sorted(maps.Keys(earlier)) {
		past, err := history.Of(ctx, r.Board.Store, r.Repo, number)
		if err != nil {
			return nil, err
		}
		if past.AtMerge == review.Clear && len(events) < maxEach {
			events = append(events, memory.Event{ID: fmt.Sprint("P", number), Kind: "this change reverts or fixes code that the gate had passed",
				Text: fmt.Sprintf("The earlier change: %s\nIts code that is changed now: %s\nThis change says: %s",
					past.Title, strings.Join(earlier[number], ", "), r.pull.Body)})
		}
	}
	return events, nil
}
