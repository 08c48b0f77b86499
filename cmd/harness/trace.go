package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"harness/infra/sqlite"
	"harness/internal/config"
	"harness/internal/journal"
	"harness/internal/report"
	"harness/internal/server"
	"harness/internal/store"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace OWNER/REPO[#NUMBER]",
		Short: "Show a run as a timeline: each agent, call, cut, compaction, token count and cost",
		Long: `Show the runs of a pull request as timelines, or list those of a repository.
It reads the server's database in HARNESS_DATA_DIR, also while the server runs.`,
		Example: "  harness trace acme/shop\n  harness trace acme/shop#482",
		Args:    cobra.ExactArgs(1),
	}
	only := cmd.Flags().String("run", "", "show only the run with this `name`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t, err := resolveTarget(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		db, err := openDatabase(cmd.Context())
		if err != nil {
			return err
		}
		defer db.Close()
		return trace(cmd.Context(), db, t, *only)
	}
	return cmd
}

func openDatabase(ctx context.Context) (*sqlite.DB, error) {
	dir, err := config.DataDir(os.Getenv)
	if err != nil {
		return nil, err
	}
	path := server.DatabasePath(dir)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no database at %s: set HARNESS_DATA_DIR as for `harness serve`", path)
	}
	return sqlite.Open(ctx, path)
}

func trace(ctx context.Context, s store.Store, t target, only string) error {
	runs, err := journal.Runs(ctx, s, t.repo())
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(r journal.Run) bool {
		return t.number != 0 && r.Number != t.number || only != "" && r.Name != only
	})
	if len(runs) == 0 {
		return fmt.Errorf("no such run has used a model, or its journal has expired; `harness trace %s` lists the runs", t.repo())
	}
	if t.number == 0 && only == "" {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "RUN\tPULL\tHEAD\tPURPOSE\tSTARTED (UTC)")
		for _, r := range runs {
			fmt.Fprintf(table, "%s\t#%d\t%s\t%s\t%s\n", r.Name, r.Number, report.Short(r.Head), r.Purpose, r.Started.UTC().Format(time.DateTime))
		}
		return table.Flush()
	}
	for _, r := range runs {
		events, err := journal.Open(s, r, 0).Events(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("Run %s: %s of %s#%d at %s, %s UTC\n", r.Name, r.Purpose, r.Repo, r.Number, report.Short(r.Head), r.Started.UTC().Format(time.DateTime))
		if err := journal.Timeline(os.Stdout, events); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}
