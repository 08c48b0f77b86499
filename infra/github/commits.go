package github

import (
	"context"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	gh "github.com/google/go-github/v62/github"

	"harness/internal/forge"
	"harness/repo"
)

// Commit returns a commit's parents and message.
func (r *Repo) Commit(ctx context.Context, sha string) (forge.Commit, error) {
	found, _, err := r.rest().Git.GetCommit(ctx, r.owner, r.name, segment(sha))
	if err != nil {
		return forge.Commit{}, err
	}
	commit := forge.Commit{TreeOf: sha, Message: found.GetMessage()}
	for _, parent := range found.Parents {
		commit.Parents = append(commit.Parents, parent.GetSHA())
	}
	return commit, nil
}

// CreateCommit makes a commit, which is on no branch yet, and returns its SHA.
// GitHub refuses to edit a workflow, or to remove a file that is not there.
func (r *Repo) CreateCommit(ctx context.Context, c forge.Commit) (string, error) {
	tree, err := r.editTree(ctx, c.TreeOf, c.Edits)
	if err != nil {
		return "", err
	}
	commit := &gh.Commit{Message: &c.Message, Tree: &gh.Tree{SHA: tree.SHA}}
	for _, parent := range c.Parents {
		commit.Parents = append(commit.Parents, &gh.Commit{SHA: &parent})
	}
	made, _, err := r.restWith(scopePush).Git.CreateCommit(ctx, r.owner, r.name, commit, nil)
	return made.GetSHA(), err
}

// editTree returns a commit's tree with edits made to it.
func (r *Repo) editTree(ctx context.Context, commit string, edits []forge.Edit) (*gh.Tree, error) {
	git := r.restWith(scopePush).Git
	base, _, err := git.GetCommit(ctx, r.owner, r.name, segment(commit))
	if err != nil {
		return nil, err
	}
	if base.GetTree().GetSHA() == "" {
		// With no base, the new tree would drop every other file.
		return nil, fmt.Errorf("GitHub sent no tree for the commit %s", commit)
	}
	if len(edits) == 0 {
		return base.Tree, nil // GitHub refuses an empty list of entries
	}
	entries := make([]*gh.TreeEntry, len(edits))
	for i, edit := range edits {
		if entries[i], err = r.treeEntry(ctx, edit); err != nil {
			return nil, err
		}
	}
	tree, _, err := git.CreateTree(ctx, r.owner, r.name, base.Tree.GetSHA(), entries)
	return tree, err
}

func (r *Repo) treeEntry(ctx context.Context, e forge.Edit) (*gh.TreeEntry, error) {
	mode := repo.Regular
	if e.Executable {
		mode = repo.Executable
	}
	entry := &gh.TreeEntry{Path: &e.Path, Mode: new(string(mode)), Type: new("blob")}
	switch {
	case e.Remove: // go-github sends the null SHA that removes a file
	case e.Content != "" && utf8.ValidString(e.Content):
		entry.Content = &e.Content
	default: // JSON would alter these bytes, and empty content could pass for none
		encoded := &gh.Blob{Content: new(base64.StdEncoding.EncodeToString([]byte(e.Content))), Encoding: new("base64")}
		blob, _, err := r.restWith(scopePush).Git.CreateBlob(ctx, r.owner, r.name, encoded)
		if err != nil {
			return nil, err
		}
		entry.SHA = new(blob.GetSHA())
	}
	return entry, nil
}
