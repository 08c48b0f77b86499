package ci

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"harness/internal/forge"
	"harness/internal/report"
)

func TestColour(t *testing.T) {
	for conclusions, want := range map[string]Colour{
		"skipped,neutral": Absent, "success,skipped": Green,
		"success,": Running, "success,cancelled": Running, "success,action_required": Running,
		",failure": Red, "success,timed_out": Red, "startup_failure,skipped": Red,
	} {
		run, check, _ := strings.Cut(conclusions, ",")
		if got := (Status{[]forge.Run{{Conclusion: run}}, []forge.OutsideCheck{{Conclusion: check}}}).Colour(); got != want {
			t.Errorf("%q: got %d, want %d", conclusions, got, want)
		}
	}
}

func TestOnlyALaterRunOfTheSameWorkflowAndEventSupersedes(t *testing.T) {
	runs := []forge.Run{{ID: 4, Workflow: 1, Event: "push"}, {ID: 3, Workflow: 2, Event: "push"}, {ID: 2, Workflow: 1, Event: "pull_request"}, {ID: 1, Workflow: 1, Event: "push"}}
	if got, want := newest(runs), []forge.Run{runs[2], runs[1], runs[0]}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACancelledRunGivesWayToATwinThatRuns(t *testing.T) {
	for twin, want := range map[string]Colour{"success": Green, "failure": Red, "": Running, "cancelled": Running, "skipped": Running} {
		runs := []forge.Run{
			{ID: 1, Workflow: 1, Event: "pull_request", Conclusion: twin}, {ID: 2, Workflow: 1, Event: "push", Conclusion: "cancelled"},
			{ID: 3, Workflow: 2, Event: "push", Conclusion: "success"},
		}
		if got := (Status{Runs: newest(runs)}).Colour(); got != want {
			t.Errorf("with a twin that is %q: got %d, want %d", twin, got, want)
		}
	}
}

func TestCulprits(t *testing.T) {
	for all, want := range map[string]string{
		"success failure cancelled timed_out": "failure timed_out",
		"success cancelled skipped":           "cancelled",
		"success":                             "",
	} {
		var jobs []forge.Job
		for conclusion := range strings.FieldsSeq(all) {
			jobs = append(jobs, forge.Job{Conclusion: conclusion})
		}
		var got []string
		for _, j := range culprits(jobs) {
			got = append(got, j.Conclusion)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", all, got, want)
		}
	}
}

func TestSuspects(t *testing.T) {
	for _, c := range []struct{ newestFirst, examined, lastGood, firstBad string }{
		{"failure", "", "", "c0"},
		{"failure failure", "", "", "c1"},
		{"failure success failure", "", "c1", "c0"},
		{"failure failure success", "", "c2", "c1"},
		{"failure failure success", "1-1", "c1", "c0"},
	} {
		var runs []forge.Run
		for i, conclusion := range strings.Fields(c.newestFirst) {
			runs = append(runs, forge.Run{ID: int64(i), Attempt: 1, Head: fmt.Sprint("c", i), Conclusion: conclusion})
		}
		if lastGood, firstBad := suspects(runs, c.examined); lastGood != c.lastGood || firstBad != c.firstBad {
			t.Errorf("%+v: got %q and %q", c, lastGood, firstBad)
		}
	}
}

func TestWhichFactsSuggestFlakiness(t *testing.T) {
	for _, c := range []struct {
		facts facts
		want  bool
	}{
		{facts{}, false},
		{facts{Base: passes}, false},
		{facts{Earlier: passes}, true},
		{facts{Earlier: failsUnlike}, true},
		{facts{Earlier: failsAlike}, false},
		{facts{Earlier: failsUnread}, false},
		{facts{Elsewhere: []int{7}}, true},
		{facts{Elsewhere: []int{7}, Base: failsAlike}, false},
	} {
		if got := c.facts.suggestFlaky(); got != c.want {
			t.Errorf("%+v: got %t", c.facts, got)
		}
	}
}

func TestACommentFitsHoweverManyFailuresThereAre(t *testing.T) {
	failure := Failure{Jobs: []link{{Name: "test"}}, Diagnosis: Diagnosis{Cause: Change, Summary: strings.Repeat("word ", 160)}}
	if text := comment("abc", Status{}, slices.Repeat([]Failure{failure}, 200), "en"); len(text) > report.MaxBody || !strings.HasSuffix(text, " more") {
		t.Errorf("%d bytes, ending %q", len(text), text[len(text)-40:])
	}
}
