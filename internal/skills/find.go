package skills

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"harness/internal/mask"
	"harness/internal/trusted"
	"harness/repo"
)

// maxSkills also bounds the links that are followed.
const maxSkills = 40

// A place is where a skill may be: its SKILL.md, or a link to that or to its folder.
type place struct {
	name, path string
	isFolder   bool
}

// Find reads a snapshot's skills. The first of a name wins.
func Find(ctx context.Context, s *repo.Snapshot) (Set, error) {
	var set Set
	var entries []repo.Entry
	names := map[string]string{} // by path
	for _, p := range places(s) {
		file, err := s.Follow(ctx, p.path)
		if errors.Is(err, repo.ErrNotText) {
			continue
		} else if err != nil {
			return nil, err
		}
		if p.isFolder {
			file += "/SKILL.md"
		}
		if entry, exists := s.Entry(file); exists && entry.Mode != repo.Symlink && names[file] == "" {
			entries, names[file] = append(entries, entry), p.name
		}
	}
	err := s.Scan(ctx, entries, func(file, text string) error {
		skill := parse(mask.Text(text))
		skill.Name, skill.folder, skill.files = names[file], path.Dir(file), s
		set = append(set, skill)
		return nil
	})
	return set, err
}

func places(s *repo.Snapshot) []place {
	var found []place
	for _, folder := range trusted.SkillFolders {
		for _, e := range s.Entries() {
			if len(e.Path) <= len(folder) || !strings.EqualFold(e.Path[:len(folder)], folder) {
				continue
			}
			name, file, _ := strings.Cut(strings.ToLower(e.Path[len(folder):]), "/")
			linked := file == "" && e.Mode == repo.Symlink
			if (file == "skill.md" || linked) && len(found) < maxSkills && !slices.ContainsFunc(found, func(p place) bool { return p.name == name }) {
				found = append(found, place{name, e.Path, linked})
			}
		}
	}
	return found
}
