package ship

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harness/internal/markdown"
	"harness/internal/spreadsheet"
)

// maxRows is the most tasks of one feature.
const maxRows = 50

var columns = []string{"ID", "task", "criteria", "memory", "reviewer", "model", "status"}

// A row is one task of feature.csv.
type row struct {
	ID       string `json:"id"`
	Task     string `json:"task"`
	Criteria string `json:"criteria"`
	Log      string `json:"log,omitempty"`      // what CI's log has to hold
	Memory   bool   `json:"memory"`             // the developing agent is given the memory
	Reviewer string `json:"reviewer,omitempty"` // the model that does QA
	Model    string `json:"model,omitempty"`    // the model that develops
	Status   string `json:"status,omitempty"`
}

// The statuses that mean something. Any other is a task still to do.
const (
	statusBuilt  = "built"
	statusDone   = "done"
	statusFailed = "failed"
	statusSkip   = "skip"
)

func (r row) same(other row) bool { return strings.EqualFold(r.ID, other.ID) }

func (r row) String() string {
	text := r.ID + ": " + r.Task
	if r.Criteria != r.Task && r.Criteria != "" {
		text += " Done when: " + r.Criteria
	}
	if r.Log != "" {
		text += " CI's log has to hold " + markdown.Code(r.Log)
	}
	return text
}

// A sheet is feature.csv as it stands, with whatever people have added to it.
type sheet struct {
	comma  rune
	cells  [][]string
	header int            // the row that names the columns
	column map[string]int // by lower-case name
}

var (
	logContract = regexp.MustCompile(`(?is)\s*\[log[:：]\s*(.*)\]\s*$`)
	separator   = regexp.MustCompile(`\Asep=(.)\n`)
)

// newSheet writes rows under the usual columns.
func newSheet(rows []row) sheet {
	s := sheet{comma: ',', cells: [][]string{columns}}
	for _, r := range rows {
		criteria, memory := r.Criteria, "no"
		if r.Log != "" {
			criteria += " [log: " + r.Log + "]"
		}
		if r.Memory {
			memory = "yes"
		}
		cells := []string{r.ID, r.Task, criteria, memory, r.Reviewer, r.Model, cmp.Or(r.Status, "todo")}
		for i, cell := range cells {
			cells[i] = spreadsheet.Text(cell)
		}
		s.cells = append(s.cells, cells)
	}
	s.findHeader()
	return s
}

// parseSheet reads the file as spreadsheets save it: with commas, semicolons or tabs, and rows above the header.
func parseSheet(text string) (sheet, error) {
	text = separator.ReplaceAllString(strings.ReplaceAll(text, "\r", "\n"), "")
	for _, comma := range ",;\t" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = comma, -1, true, comma != '\t'
		cells, err := reader.ReadAll()
		if s := (sheet{comma: comma, cells: cells}); err == nil && s.findHeader() {
			return s, nil
		}
	}
	return sheet{}, trouble(tasksRecord + " has no header row. It needs the columns " + strings.Join(columns, ", ") + ".")
}

func (s *sheet) findHeader() bool {
	for i, cells := range s.cells {
		s.header, s.column = i, map[string]int{}
		for j, name := range slices.Backward(cells) {
			s.column[strings.ToLower(strings.TrimSpace(name))] = j
		}
		if !slices.ContainsFunc(columns, func(name string) bool { _, ok := s.column[strings.ToLower(name)]; return !ok }) {
			return true
		}
	}
	return false
}

func (s sheet) cell(i int, name string) string {
	if j := s.column[name]; j < len(s.cells[i]) {
		return strings.TrimPrefix(strings.TrimSpace(s.cells[i][j]), "'")
	}
	return ""
}

var yesOrNo = map[string]bool{
	"": true, "yes": true, "y": true, "true": true, "1": true, "是": true,
	"no": false, "n": false, "false": false, "0": false, "否": false,
}

func (s sheet) rows() ([]row, error) {
	var rows []row
	for i := s.header + 1; i < len(s.cells); i++ {
		r := row{
			ID: s.cell(i, "id"), Task: s.cell(i, "task"), Criteria: s.cell(i, "criteria"),
			Reviewer: s.cell(i, "reviewer"), Model: s.cell(i, "model"), Status: strings.ToLower(s.cell(i, "status")),
		}
		if r.Task == "" && r.Criteria == "" {
			continue
		}
		if m := logContract.FindStringSubmatch(r.Criteria); m != nil {
			r.Criteria, r.Log = strings.TrimSuffix(r.Criteria, m[0]), strings.TrimSpace(m[1])
		}
		var known bool
		r.Memory, known = yesOrNo[strings.ToLower(s.cell(i, "memory"))]
		switch where := fmt.Sprintf("%s, task %s: ", tasksRecord, markdown.Code(markdown.Clip(cmp.Or(r.ID, r.Task), 40))); {
		case r.ID == "" || slices.ContainsFunc(rows, r.same):
			return nil, trouble(where + "each task needs an ID of its own.")
		case !known:
			return nil, trouble(where + "write yes or no under memory.")
		case len(rows) == maxRows:
			return nil, trouble(fmt.Sprintf("%s has more than %d tasks. Split the feature.", tasksRecord, maxRows))
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// mark sets the status of tasks, by ID, and changes nothing else. A task that a person has set to skip stays so.
func (s sheet) mark(statuses map[string]string) {
	for i := s.header + 1; i < len(s.cells); i++ {
		if status, ok := statuses[s.cell(i, "id")]; ok && !strings.EqualFold(s.cell(i, "status"), statusSkip) {
			j := s.column["status"]
			s.cells[i] = append(s.cells[i], make([]string, max(0, j+1-len(s.cells[i])))...)
			s.cells[i][j] = status
		}
	}
}

func (s sheet) String() string { return spreadsheet.CSV(s.cells, s.comma) }
