package review

import (
	"fmt"
	"strings"
	"testing"

	"harness/repo"
)

// at returns an open finding in file "a", changed by the options.
func at(line, end int, severity Severity, options ...func(*Finding)) Finding {
	f := Finding{State: Open, Severity: severity, Category: "logic", Place: Place{Path: "a", Line: line, EndLine: end}, RaisedBy: []string{"alpha"}}
	for _, option := range options {
		option(&f)
	}
	return f
}

func is(state State) func(*Finding)       { return func(f *Finding) { f.State = state } }
func exempt(why Exemption) func(*Finding) { return func(f *Finding) { f.Exempt = why } }
func beta(f *Finding)                     { f.RaisedBy = []string{"beta"} }
func security(f *Finding)                 { f.Category = "security" }
func edited(f *Finding)                   { f.Edited = true }
func disputed(f *Finding)                 { f.Dispute = &Dispute{} }

func TestMerge(t *testing.T) {
	titled := func(f *Finding) { f.Title = "A rejected edit changes the encoding" }
	tells := func(ending string) func(*Finding) {
		return func(f *Finding) {
			f.Scenario = "Rejecting an edit saves the decoded text without its encoding" + ending
		}
	}
	other := func(f *Finding) { f.Scenario = "Euros are billed as dollars without conversion." }
	for name, tt := range map[string]struct {
		raised []Finding
		want   string
	}{
		"two families agree":        {[]Finding{at(1, 2, Critical), at(2, 3, Important, beta)}, "important[alpha beta]"},
		"under other categories":    {[]Finding{at(1, 1, Critical), at(1, 1, Critical, beta, security)}, "critical[alpha beta]"},
		"a minor confirms nothing":  {[]Finding{at(1, 1, Minor), at(1, 1, Critical, beta)}, "critical[beta]"},
		"one family, twice":         {[]Finding{at(1, 1, Important), at(1, 1, Critical)}, "critical[alpha]"},
		"twice does not outvote":    {[]Finding{at(1, 1, Important), at(1, 1, Critical, beta), at(1, 1, Critical, beta)}, "important[alpha beta]"},
		"one family, two defects":   {[]Finding{at(1, 1, Important), at(1, 1, Critical, security)}, "critical[alpha] important[alpha]"},
		"other lines":               {[]Finding{at(2, 2, Important), at(1, 1, Important, beta)}, "important[beta] important[alpha]"},
		"two defects that overlap":  {[]Finding{at(10, 15, Important, tells(".")), at(15, 15, Important, beta, other)}, "important[alpha] important[beta]"},
		"one defect that overlaps":  {[]Finding{at(10, 15, Important, tells(".")), at(15, 15, Important, beta, titled, tells("."))}, "important[alpha beta]"},
		"other words, same lines":   {[]Finding{at(15, 15, Important, tells(".")), at(15, 15, Important, beta, other)}, "important[alpha beta]"},
		"minors that overlap":       {[]Finding{at(10, 15, Minor, tells(".")), at(15, 15, Minor, beta, other)}, "minor[alpha beta]"},
		"retold close by":           {[]Finding{at(50, 50, Important, tells(".")), at(57, 57, Important, beta, tells(", always."))}, "important[alpha beta]"},
		"retold at the cause":       {[]Finding{at(276, 277, Important, tells(".")), at(57, 57, Important, beta, tells(" (lines 276-279)."))}, "important[alpha beta]"},
		"siblings under one title":  {[]Finding{at(276, 277, Important, titled, tells(".")), at(57, 57, Important, beta, titled, tells("!"))}, "important[beta] important[alpha]"},
		"a sibling far away":        {[]Finding{at(276, 277, Important, tells(".")), at(57, 57, Important, beta, tells(" (line 60)."))}, "important[beta] important[alpha]"},
		"no place is not any place": {[]Finding{at(0, 0, Minor), at(1, 1, Minor, beta)}, "minor[alpha] minor[beta]"},
	} {
		var readings []reading
		for _, f := range tt.raised {
			readings = append(readings, reading{candidates: []candidate{{Finding: f}}})
		}
		var got []string
		for _, c := range merge(readings) {
			got = append(got, fmt.Sprintf("%s%v", c.Severity, c.RaisedBy))
		}
		equal(t, name, strings.Join(got, " "), tt.want)
	}
}

func TestAkin(t *testing.T) {
	for _, texts := range [][3]string{
		{"A retry charges the card twice.", "On retry, it charges twice!", "Every account is deleted."},
		{"Повтор списывает деньги дважды.", "Деньги списывает дважды.", "Удаляются все клиенты."},
		{"重试导致重复扣款。", "重试时，重复扣款。", "所有账户都被删除。"},
		{"リトライで二重に請求される。", "リトライすると、二重に請求する。", "すべてのアカウントを削除。"},
		{"key := new_key(order)", "id := new_key(order.ID)", "dropAccounts()"},
	} {
		equal(t, texts[1], akin(texts[0], texts[1]), true)
		equal(t, texts[2], akin(texts[0], texts[2]), false)
	}
}

func TestMatch(t *testing.T) {
	for name, tt := range map[string]struct {
		earlier []Finding
		want    int
	}{
		"the same lines first":      {[]Finding{at(5, 5, Minor), at(4, 6, Minor)}, 0},
		"the same category first":   {[]Finding{at(4, 6, Minor), at(5, 5, Minor, security)}, 0},
		"the later of equals":       {[]Finding{at(5, 5, Minor), at(5, 5, Minor)}, 1},
		"another category":          {[]Finding{at(5, 5, Minor, security)}, 0},
		"another category and span": {[]Finding{at(4, 6, Minor, security)}, -1},
		"other lines":               {[]Finding{at(6, 6, Minor)}, -1},
		"waived and edited":         {[]Finding{at(5, 5, Minor, is(Waived), edited)}, 0},
		"fixed and edited":          {[]Finding{at(5, 5, Minor, is(Fixed), edited)}, -1},
		"lost":                      {[]Finding{at(5, 5, Minor, func(f *Finding) { f.Trail.Lost = true })}, -1},
		"a rule's":                  {[]Finding{at(5, 5, Minor, func(f *Finding) { f.Rule = "r" })}, -1},
	} {
		equal(t, name, match(tt.earlier, []int{0, 1}[:len(tt.earlier)], candidate{Finding: at(5, 5, Important)}), tt.want)
	}
}

func TestFateOf(t *testing.T) {
	for name, tt := range map[string]struct {
		earlier Finding
		raised  Severity
		want    fate
	}{
		"blocking":              {at(1, 1, Important), Important, repeat},
		"blocking, graver":      {at(1, 1, Important), Critical, challenge},
		"minor":                 {at(1, 1, Suggestion), Minor, repeat},
		"minor, now grave":      {at(1, 1, Minor), Important, challenge},
		"waived":                {at(1, 1, Important, is(Waived)), Important, repeat},
		"waived, graver":        {at(1, 1, Important, is(Waived)), Critical, distinct},
		"refuted":               {at(1, 1, Important, is(Refuted)), Important, challenge},
		"refuted in a dispute":  {at(1, 1, Important, is(Refuted), disputed), Important, repeat},
		"fixed after a dispute": {at(1, 1, Important, is(Fixed), disputed), Important, challenge},
		"fixed minor":           {at(1, 1, Minor, is(Fixed)), Minor, challenge},
		"fixed, now minor":      {at(1, 1, Important, is(Fixed)), Minor, repeat},
	} {
		equal(t, name, fateOf(tt.earlier, at(1, 1, tt.raised)), tt.want)
	}
}

func standing(f Finding) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", f.State, f.Severity, f.Exempt))
}

func TestSupersede(t *testing.T) {
	for name, tt := range map[string]struct {
		earlier, challenger Finding
		want                string
	}{
		"graver":             {at(1, 1, Important), at(1, 1, Critical), "open critical"},
		"never clears":       {at(1, 1, Important), at(1, 1, Critical, is(Refuted)), "open important"},
		"never lowers":       {at(1, 1, Critical), at(1, 1, Important), "open critical"},
		"back":               {at(1, 1, Important, is(Fixed)), at(1, 1, Important), "regressed important"},
		"back, but late":     {at(1, 1, Important, is(Fixed)), at(1, 1, Important, exempt(Late)), "fixed important"},
		"back as minor":      {at(1, 1, Minor, is(Fixed)), at(1, 1, Minor), "regressed minor"},
		"late, then refuted": {at(1, 1, Important, exempt(Late)), at(1, 1, Important, is(Refuted)), "refuted important"},
	} {
		tt.earlier.ID = "H7"
		got := supersede(tt.earlier, tt.challenger)
		equal(t, name, got.ID+" "+standing(got), "H7 "+tt.want)
	}
}

func TestJudge(t *testing.T) {
	for name, tt := range map[string]struct {
		judgement      judgement
		want, byAuthor string
	}{
		"confirmed":    {judgement{Severity: Critical}, "open critical", "open critical"},
		"lowered":      {judgement{Severity: Important}, "open important", "open important"},
		"minor":        {judgement{Severity: Minor}, "open minor", "open critical"},
		"refuted":      {judgement{Verdict: "refuted"}, "refuted critical", "open critical"},
		"pre-existing": {judgement{Preexisting: true}, "open critical preexisting", "open critical"},
		"unseen":       {judgement{Unseen: true}, "open critical unseen", "open critical"},
	} {
		equal(t, name, standing(judge(at(1, 1, Critical), tt.judgement, "beta", false)), tt.want)
		got := judge(at(1, 1, Critical), tt.judgement, "beta", true)
		equal(t, name+", by the author", standing(got), tt.byAuthor)
		equal(t, name+", overruled", got.Opinion.Overruled, tt.want != tt.byAuthor)
	}
}

func TestCredited(t *testing.T) {
	for trailer, want := range map[string]string{
		"Co-Authored-By: Claude <noreply@anthropic.com>":     "anthropic",
		"🤖 Generated with [Claude Code](https://claude.com)": "anthropic",
		"Assisted-by: GPT-5":                            "openai",
		"Co-authored-by: google-labs-jules[bot]":        "google",
		"Co-authored-by: Claude Martin <c@example.com>": "",
		"Co-authored-by: Ann <ann@google.com>":          "",
		"Call OpenAI's API":                             "",
	} {
		for _, family := range []string{"anthropic", "openai", "google"} {
			equal(t, trailer+": "+family, credited([]string{"Start", "Mend\n\n" + trailer}, family), family == want)
		}
	}
}

func TestSplit(t *testing.T) {
	for name, tt := range map[string]struct {
		paths string
		lines int // of 100 tokens each
		want  string
	}{
		"all fit":            {"a/1 b/1", 2, "[a/1 b/1]"},
		"folders stay whole": {"a/1 a/2 b/1 b/2", 3, "[a/1 a/2][b/1 b/2]"},
		"unless too large":   {"a/1 a/2 a/3 a/4", 3, "[a/1 a/2 a/3][a/4]"},
		"a file in parts":    {"a/1", 20, "[a/1][a/1][a/1]"},
		"no lines":           {"a/1", 0, "[a/1]"},
	} {
		const room = 1000
		var patches []*patch
		for path := range strings.FieldsSeq(tt.paths) {
			p := &patch{File: repo.File{New: repo.Entry{Path: path}, Hunks: []repo.Hunk{nil}}}
			for n := range tt.lines {
				p.Hunks[0] = append(p.Hunks[0], repo.Line{New: n + 1, Text: strings.Repeat("x", 295)})
			}
			patches = append(patches, p)
		}
		var got strings.Builder
		rows := 0
		for _, g := range split(patches, room, false) {
			var paths []string
			for _, part := range g {
				paths = append(paths, part.file.Path())
				rows += strings.Count(part.text, " +x")
			}
			fmt.Fprint(&got, paths)
		}
		equal(t, name, got.String(), tt.want)
		equal(t, name+": rows", rows, len(patches)*tt.lines)
	}
}

func TestCalibrate(t *testing.T) {
	predictions := []Prediction{{forecast: forecast{Category: "logic", Paths: []string{"a"}}, Hit: true}}
	for name, tt := range map[string]struct {
		finding          Finding
		hit, blind, miss bool
	}{
		"hit":              {at(1, 1, Minor), true, false, false},
		"blind hit":        {at(1, 1, Minor, func(f *Finding) { f.Blind = true }), true, true, false},
		"another category": {at(1, 1, Minor, security), false, false, true},
		"another path":     {at(1, 1, Minor, func(f *Finding) { f.Path = "b" }), false, false, true},
		"refuted":          {at(1, 1, Critical, is(Refuted)), false, false, false},
		"false positive":   {at(1, 1, Critical, func(f *Finding) { f.Waiver = &Waiver{Kind: "false-positive"} }), false, false, false},
		"a suggestion":     {at(1, 1, Suggestion, security), false, false, false},
	} {
		l := Ledger{Findings: []Finding{tt.finding}}
		l.Predictions = calibrate(predictions, l.Findings)
		equal(t, name, [3]bool{l.Predictions[0].Hit, l.Predictions[0].BlindHit, len(l.Misses()) == 1}, [3]bool{tt.hit, tt.blind, tt.miss})
	}
}

func TestVerdict(t *testing.T) {
	equal(t, "an empty ledger", Ledger{}.Verdict(), Incomplete)
	for name, tt := range map[string]struct {
		finding  Finding
		complete bool
		want     Verdict
	}{
		"open":               {at(1, 1, Important), true, Blocked},
		"regressed":          {at(1, 1, Critical, is(Regressed)), true, Blocked},
		"blocked and unread": {at(1, 1, Important), false, Blocked},
		"unread":             {at(1, 1, Minor), false, Incomplete},
		"minor":              {at(1, 1, Minor), true, Clear},
		"waived":             {at(1, 1, Critical, is(Waived)), true, Clear},
		"exempt":             {at(1, 1, Critical, exempt(Unseen)), true, Clear},
	} {
		equal(t, name, Ledger{Findings: []Finding{tt.finding}, Status: Status{Complete: tt.complete}}.Verdict(), tt.want)
	}
}

func TestKeepWaivers(t *testing.T) {
	var reviewed, other Ledger
	for _, f := range []Finding{at(1, 1, Important), at(2, 2, Critical), at(3, 3, Important, is(Fixed))} {
		reviewed.add(f)
		other.add(at(1, 1, Important, is(Waived)))
	}
	reviewed.KeepWaivers(other)
	equal(t, "states", fmt.Sprint(reviewed.changedSince(Ledger{})), "map[H1:waived H2:open H3:fixed]")
}
