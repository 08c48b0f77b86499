package ship

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"harness/bot/internal/post"
	"harness/internal/forge"
	"harness/internal/markdown"
	"harness/internal/mask"
	"harness/internal/prompt"
	"harness/internal/report"
	"harness/repo"
)

const (
	maxSuggestions = 30                    // in one review; the patch in the comment has them all
	maxPatch       = report.MaxBody - 1000 // bytes
)

// suggest offers a round's edits on a fork's pull request, which the App cannot push to.
func (l *loop) suggest(ctx context.Context) error {
	w, say := l.Line.Work, l.Say()
	base, err := l.Snapshot(ctx, w.Base)
	if err != nil {
		return err
	}
	change, err := repo.Compare(ctx, base, applied(base, w.Edits), func(string) repo.Reason { return "" })
	if err != nil {
		return err
	}
	hunks, err := l.github.Hunks(ctx, l.Line.Pull)
	if err != nil {
		return err
	}
	marker := post.Marker(fmt.Sprint("suggestion ", l.Steps))
	review := forge.Review{Head: w.Base, Body: say.F("Suggestions from `/harness fix`. Take all of them, or none.")}
	patch, parts := "", 0
	for _, f := range change.Files {
		patch, parts = patch+unified(prompt.Masked(f)), parts+max(1, len(f.Hunks))
		review.Comments = append(review.Comments, suggestions(f, hunks[f.Path()], marker)...)
	}
	if len(patch) > maxPatch { // a part of a patch would not apply
		l.Line.Work = nil
		l.apply(overtaken)
		return trouble(say.F("The fix is too large for a comment, and the App cannot push to a fork. Ask for less: `/harness fix TEXT`."))
	}
	if review.Comments = review.Comments[:min(len(review.Comments), maxSuggestions)]; len(review.Comments) < parts {
		review.Body = say.F("Suggestions from `/harness fix`. They are only a part of the fix: the patch in the conversation has all of it.")
	}
	if err := l.postSuggestions(ctx, review, marker); err != nil && !forge.Permanent(err) {
		return err
	}
	text := say.F("The App cannot push to a fork. This is the whole fix for `%s`, for `git apply`; what fits the diff is also offered as suggestions.",
		report.Short(w.Base)) + "\n\n" + markdown.Block("diff", patch)
	if err := new(post.Sticky).Set(ctx, l.github, l.record, l.Line.Pull, marker+text); err != nil {
		return err
	}
	l.Line.Work = nil
	return l.record.Save(ctx)
}

func (l *loop) postSuggestions(ctx context.Context, review forge.Review, marker string) error {
	if len(review.Comments) == 0 {
		return nil
	}
	if l.Line.Work.Sent {
		if own, err := l.github.InlineComments(ctx, l.Line.Pull); err != nil || post.Find(own, marker) != 0 {
			return err
		}
	}
	l.Line.Work.Sent = true
	if err := l.record.Save(ctx); err != nil {
		return err
	}
	return l.github.CreateReview(ctx, l.Line.Pull, review)
}

// suggestions returns a comment for each edit of a file whose lines GitHub shows.
func suggestions(f repo.File, shown []forge.Hunk, marker string) []forge.Inline {
	if f.Old.Path != f.New.Path {
		return nil
	}
	var comments []forge.Inline
	for _, hunk := range f.Hunks {
		edited := func(line repo.Line) bool { return line.Sign() != " " }
		first, last := slices.IndexFunc(hunk, edited), len(hunk)-1
		for !edited(hunk[last]) {
			last--
		}
		if !slices.ContainsFunc(hunk[first:last+1], func(line repo.Line) bool { return line.Old != 0 }) { // an insertion needs a line to stand on
			if first > 0 {
				first--
			} else {
				last = min(last+1, len(hunk)-1)
			}
		}
		comment := forge.Inline{Path: f.Path()}
		var code []string
		for _, line := range hunk[first : last+1] {
			if line.Old != 0 {
				comment.First, comment.Last = cmp.Or(comment.First, line.Old), line.Old
			}
			if line.New != 0 {
				code = append(code, line.Text)
			}
		}
		text := strings.Join(code, "\n")
		comment.Body = marker + markdown.Block("suggestion", text)
		fits := func(h forge.Hunk) bool { return h.NewFirst <= comment.First && comment.Last <= h.NewLast }
		if comment.First > 0 && slices.ContainsFunc(shown, fits) && mask.Text(text) == text && len(comment.Body) < report.MaxBody {
			comments = append(comments, comment)
		}
	}
	return comments
}

// unified writes a file's patch as git does.
func unified(f repo.File) string {
	name := func(side, path string) string {
		if path == "" {
			return "/dev/null"
		}
		return side + path
	}
	return udiff.Unified(name("a/", f.Old.Path), name("b/", f.New.Path), f.Before, f.After)
}
