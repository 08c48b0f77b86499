package github

import (
	"testing"
	"time"

	"harness/internal/forge"
	"harness/repo"
)

func TestAUsersRepoOnlyReads(t *testing.T) {
	s, ctx := newScene(t, readme), t.Context()
	base, files := s.remote.Tip("main"), manyFiles(2*fewBlobs, "x")
	pull := s.propose("fix", files)
	pull.Merge()
	r := must(NewUser(s.options.APIURL, s.hub.UserToken("ann"), nil)).Repo("acme", "shop", t.TempDir())

	wantEqual(t, must(r.MergedSince(ctx, time.Time{})), []forge.Pull{must(r.Pull(ctx, pull.Number))})
	wantEqual(t, must(r.BranchTip(ctx, "main")), s.remote.Tip("main"))
	wantEqual(t, must(r.Compare(ctx, base, pull.Head())).MergeBase, base)
	wantEqual(t, must(r.Issue(ctx, s.remote.OpenIssue("Slow", ""))).Title, "Slow")
	source, want := must(r.source(ctx, pull.Head())), s.remote.Files(pull.Head())
	must(0, source.Blobs(ctx, source.snapshot.Entries(), func(e repo.Entry, content []byte) error {
		wantEqual(t, string(content), want[e.Path])
		return nil
	}))

	_, err := r.CreateComment(ctx, pull.Number, "Hello")
	wantError(t, err, forge.ErrRefused, "only reads")
	wantEqual(t, s.requests("/comments")+s.requests("/access_tokens"), 0)
}
