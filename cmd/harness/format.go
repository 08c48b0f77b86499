package main

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harness/internal/report"
)

var formats = []string{"text", "json", "markdown", "sarif"}

// A format is the value of --format.
type format string

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "string" }

func (f *format) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(formats, name) {
		return errors.New("choose one of " + strings.Join(formats, ", "))
	}
	*f = format(name)
	return nil
}

func formatFlag(cmd *cobra.Command) *format {
	f := new(format("text"))
	cmd.Flags().Var(f, "format", strings.Join(formats, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
	return f
}

// print writes a report to standard output, and returns its exit code as the error.
func (f *format) print(r report.Report) (err error) {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	switch *f {
	case "json":
		err = encoder.Encode(r)
	case "sarif":
		err = encoder.Encode(r.SARIF())
	case "markdown":
		_, err = os.Stdout.WriteString(r.Markdown(math.MaxInt))
	default:
		_, err = os.Stdout.WriteString(r.Text(colourful()))
	}
	if err != nil {
		return err
	}
	return exitCode(r.ExitCode())
}
