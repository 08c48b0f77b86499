package git

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWorkingTree(t *testing.T) {
	for _, tc := range []struct {
		name, script string
		want         files
	}{
		{
			"staged, unstaged and untracked",
			"put a staged; git add a; put a later; rm dir/b; put c staged; git add c; put new/d untracked; put e meant; git add -N e",
			files{"a": "later", "c": "staged", "new/d": "untracked", "e": "meant"},
		},
		{
			"ignored unless tracked", `put .git/info/exclude 'a\n*.log'; put a 3; put x.log x`,
			files{"a": "3", "dir/b": "2"},
		},
		{"file and folder trade places", "rm -r a dir; put a/x 1; put dir 2", files{"a/x": "1", "dir": "2"}},
		{
			"odd names", `rm -r a dir; put 'a b' 1; put 中文/文件 2; put "$(printf 'x\ny\t"')" 3; put ./-f 4; put ':(top)*' ''`,
			files{"a b": "1", "中文/文件": "2", "x\ny\t\"": "3", "-f": "4", ":(top)*": ""},
		},
		{
			"autocrlf", `git config core.autocrlf true; git config core.safecrlf true; put a 'x\r\ny\n'; put dir/b '\0\r\n'`,
			files{"a": "x\ny\n", "dir/b": "\x00\r\n"},
		},
		{"modes", "chmod +x a; ln -s ../outside link", files{"a": "100755 1", "dir/b": "2", "link": "120000 ../outside"}},
		{
			"submodule", "git submodule -q add ./ sub; git rm -qf .gitmodules; commit sub; put sub/a dirty; touch sub/dir/b",
			files{"a": "1", "dir/b": "2", "sub": "160000 "},
		},
		{"nested repositories", "git init -q empty; put empty/x 1; git clone -q . full", files{"a": "1", "dir/b": "2"}},
		{"split index", "git config core.splitIndex true; git update-index --split-index; put a 3", files{"a": "3", "dir/b": "2"}},
		{
			"sparse", "git sparse-checkout set --cone --sparse-index other; put a 3; put outside/c 4",
			files{"a": "3", "dir/b": "2", "outside/c": "4"},
		},
		{"conflict", "put a 3; commit clash; git merge main || put a settled", files{"a": "settled", "dir/b": "2"}},
		{"index is locked", "put .git/index.lock ''; put a 3", files{"a": "3", "dir/b": "2"}},
		{
			"changed in the instant it was staged",
			"git config core.trustctime false; then='touch -t 202001010000'; $then a; git add a; put a 3; $then a .git/index",
			files{"a": "3", "dir/b": "2"},
		},
		{
			"hooks, monitors and diff drivers stay idle", // each would leave a file behind
			`hook=$PWD/.git/hooks/post-index-change; put "$hook" '#!/bin/sh\ntouch ran'; chmod +x "$hook"
			for key in core.fsmonitor diff.external diff.x.textconv; do git config $key "$hook"; done
			put .git/info/attributes '* diff=x'; put a 3`,
			files{"a": "3", "dir/b": "2"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			c := build(t, "history\n"+tc.script)
			ch, err := c.Change(t.Context(), "", "")
			check(t, err)
			if diff := cmp.Diff(tc.want, contents(t, c, ch.Head)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
