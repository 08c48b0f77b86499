// Package skills offers a repository's SKILL.md files to a model: listed by
// description, and loaded on demand. Callers give it the default branch.
package skills

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"harness/agent"
	"harness/internal/markdown"
	"harness/internal/mask"
	"harness/internal/prompt"
	"harness/repo"
)

const (
	maxSkills      = 40
	maxDescription = 300 // bytes
)

// folders are searched in this order, and the first skill of a name wins.
var folders = []string{".harness/skills/", ".agents/skills/", ".claude/skills/"}

// A Skill is instructions for one kind of work.
type Skill struct {
	Name, Description, Text string
	Folder                  string // where its other files are; empty for a built-in one
}

// A Set is a repository's skills.
type Set []Skill

// Find reads a snapshot's skills.
func Find(ctx context.Context, s *repo.Snapshot) (Set, error) {
	var set Set
	for _, folder := range folders {
		name := func(path string) string {
			rest, inside := strings.CutPrefix(strings.ToLower(path), folder)
			name, isSkill := strings.CutSuffix(rest, "/skill.md")
			if !inside || !isSkill || strings.Contains(name, "/") {
				return ""
			}
			return name
		}
		entries := slices.DeleteFunc(slices.Clone(s.Entries()), func(e repo.Entry) bool {
			_, taken := set.Named(name(e.Path))
			return name(e.Path) == "" || taken || e.Mode == repo.Symlink
		})
		err := s.Scan(ctx, entries[:min(len(entries), maxSkills-len(set))], func(path, text string) error {
			skill := Parse(name(path), mask.Text(text))
			skill.Folder = path[:strings.LastIndexByte(path, '/')]
			set = append(set, skill)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}

var frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\z)`)

// Parse reads a SKILL.md. One with no description in its front matter is described by its first words.
func Parse(name, text string) Skill {
	var front struct {
		Description string `yaml:"description"`
	}
	if m := frontMatter.FindStringSubmatch(text); m != nil {
		_ = yaml.Unmarshal([]byte(markdown.Clip(m[1], 8000)), &front) // then it has no description
		text = text[len(m[0]):]
	}
	if front.Description == "" {
		front.Description = text
	}
	return Skill{Name: name, Description: prompt.Tidy(front.Description, maxDescription), Text: strings.TrimSpace(text)}
}

// Named finds a skill in any letter case.
func (s Set) Named(name string) (Skill, bool) {
	i := slices.IndexFunc(s, func(skill Skill) bool { return strings.EqualFold(skill.Name, name) })
	if i < 0 {
		return Skill{}, false
	}
	return s[i], true
}

// Index lists the skills for a prompt, or is empty.
func (s Set) Index() string {
	if len(s) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("The project has these skills. If one bears on your work, read it with load_skill.\n\n")
	for _, skill := range s {
		fmt.Fprintf(&b, "- %s: %s\n", prompt.Path(skill.Name), skill.Description)
	}
	return b.String()
}

type loadArgs struct {
	Name string `json:"name"`
}

// Tools returns load_skill, if there is a skill to load.
func (s Set) Tools() []agent.Tool {
	if len(s) == 0 {
		return nil
	}
	const description = "Gives the instructions of one of the project's skills. A long one is cut, with a handle to page on."
	return []agent.Tool{agent.NewTool("load_skill", description, func(_ context.Context, args loadArgs, _ int) (string, error) {
		skill, ok := s.Named(args.Name)
		if !ok {
			return "", agent.Mistake("There is no skill of that name.")
		}
		return skill.Text + "\n\nIts other files are in " + skill.Folder + ". You cannot run its scripts.", nil
	})}
}
