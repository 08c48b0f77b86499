package eval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

// A CILogScore says how often an excerpt holds all of a log's labeled evidence.
type CILogScore struct {
	Budget int        `json:"budget"`
	Sets   []CILogSet `json:"sets"`
}

// A CILogSet is the score on one file of labels, whole and by half of the repositories.
type CILogSet struct {
	Name    string     `json:"name"`
	All     CILogShare `json:"all"`
	Tuning  CILogShare `json:"tuning"`
	HeldOut CILogShare `json:"held_out"`
	Missed  []string   `json:"missed"` // IDs
}

// A CILogShare counts the logs whose evidence was kept.
type CILogShare struct {
	Logs  int     `json:"logs"`
	Kept  int     `json:"kept"`
	Share float64 `json:"share"`
}

// A ciLogCase is one row of a file of labels.
type ciLogCase struct {
	ID   string `json:"id"`
	Repo string `json:"repo"`
	Log  string `json:"log"`
	// Every item is needed. Each lists the spans of lines where it occurs, and any one will do.
	Evidence [][][2]int `json:"evidence"`
}

// CILogs scores cilog.Cut on each .jsonl file of labels in dir.
func CILogs(dir string) (CILogScore, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return CILogScore{}, err
	}
	score := CILogScore{Budget: ciLogBudget}
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".jsonl"); ok {
			set, err := scoreCILogSet(dir, name)
			if err != nil {
				return CILogScore{}, fmt.Errorf("%s: %w", file.Name(), err)
			}
			score.Sets = append(score.Sets, set)
		}
	}
	if len(score.Sets) == 0 {
		return CILogScore{}, fmt.Errorf("%s has no .jsonl file of labels", dir)
	}
	return score, nil
}

func scoreCILogSet(dir, name string) (CILogSet, error) {
	labels, err := os.Open(filepath.Join(dir, name+".jsonl"))
	if err != nil {
		return CILogSet{}, err
	}
	defer labels.Close()
	set := CILogSet{Name: name, Missed: []string{}}
	for rows := json.NewDecoder(labels); rows.More(); {
		var c ciLogCase
		if err := rows.Decode(&c); err != nil {
			return CILogSet{}, fmt.Errorf("row %d: %w", set.All.Logs+1, err)
		}
		kept, err := c.evidenceKept(dir)
		if err != nil {
			return CILogSet{}, fmt.Errorf("%s: %w", c.ID, err)
		}
		set.All.add(kept)
		// The halves go by repository, because one repository's logs are much alike.
		if sha256.Sum256([]byte(c.Repo))[0]%2 == 0 {
			set.Tuning.add(kept)
		} else {
			set.HeldOut.add(kept)
		}
		if !kept {
			set.Missed = append(set.Missed, c.ID)
		}
	}
	return set, nil
}

func (s *CILogShare) add(kept bool) {
	s.Logs++
	if kept {
		s.Kept++
	}
	s.Share = float64(s.Kept) / float64(s.Logs)
}

func (s CILogShare) String() string {
	if s.Logs == 0 {
		return "no logs"
	}
	return fmt.Sprintf("%d/%d (%.1f%%)", s.Kept, s.Logs, 100*s.Share)
}

func (s CILogScore) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Logs whose whole evidence is inside %d characters\n\n", s.Budget)
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "set\tall\ttuning half\theld-out half")
	for _, set := range s.Sets {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", set.Name, set.All, set.Tuning, set.HeldOut)
	}
	table.Flush()
	return b.String()
}
