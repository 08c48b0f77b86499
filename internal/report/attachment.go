package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"harness/internal/markdown"
)

// CheckName is the check run that teams require.
const CheckName = "harness/review"

const attachmentMarker = "<!-- harness:findings -->\n"

// Attach writes reports, one for each pull request of a commit, as the JSON in
// a check run's text. To fit, it counts the last findings as omitted.
func Attach(reports []Report) string {
	const mostPaths = 50
	render := func(shown int) string {
		trimmed := make([]Report, len(reports))
		for i, r := range reports {
			n := min(shown, len(r.Findings))
			r.Findings, r.Omitted = r.Findings[:n], len(r.Findings)-n
			r.Files.Unread = r.Files.Unread[:min(len(r.Files.Unread), mostPaths)]
			r.Files.LeftOut = r.Files.LeftOut[:min(len(r.Files.LeftOut), mostPaths)]
			trimmed[i] = r
		}
		data, err := json.Marshal(trimmed)
		if err != nil {
			panic(err) // a Report holds nothing that JSON lacks
		}
		return attachmentMarker + details("JSON", markdown.Block("json", string(data)))
	}
	most := 0
	for _, r := range reports {
		most = max(most, len(r.Findings))
	}
	return markdown.Clip(fitting(most, MaxBody, render), MaxBody)
}

// Detach reads back what Attach wrote.
func Detach(text string) ([]Report, error) {
	rest, marked := strings.CutPrefix(strings.ReplaceAll(text, "\r\n", "\n"), attachmentMarker)
	_, data, fenced := strings.Cut(rest, "```json\n")
	if !marked || !fenced {
		return nil, errors.New("the check run holds no findings")
	}
	var reports []Report
	if err := json.NewDecoder(strings.NewReader(data)).Decode(&reports); err != nil {
		return nil, fmt.Errorf("the check run's findings cannot be read: %w", err)
	}
	for _, r := range reports {
		if r.Version != version {
			return nil, fmt.Errorf("the App publishes version %d of the findings, and this harness reads version %d: upgrade it", r.Version, version)
		}
	}
	return reports, nil
}
