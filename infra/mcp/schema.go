package mcp

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	maxDepth = 8
	// maxSchema is about how many bytes of a schema are kept. Past it, optional fields are left out.
	maxSchema = 4000
)

var (
	fieldName = regexp.MustCompile(`^[\w.-]{1,64}$`)
	types     = []string{"object", "array", "string", "integer", "number", "boolean"}
)

// A shape is the part of JSON Schema that every vendor takes. A vendor refuses a
// whole request for one schema that it dislikes, while the server checks the arguments anyway.
type shape struct {
	Type        string           `json:"type,omitempty"`
	Description string           `json:"description,omitempty"`
	Enum        []string         `json:"enum,omitempty"`
	Items       *shape           `json:"items,omitempty"`
	Properties  map[string]shape `json:"properties,omitzero"`
	Required    []string         `json:"required,omitempty"`
}

// portable reduces a tool's input schema to the shape of an object. One that cannot be read has no fields.
func portable(input any, clean func(text string, limit int) string) json.RawMessage {
	var root jsonschema.Schema
	if data, err := json.Marshal(input); err != nil || json.Unmarshal(data, &root) != nil {
		root = jsonschema.Schema{}
	}
	r := reducer{root: &root, clean: clean, room: maxSchema}
	data, _ := json.Marshal(r.object(r.resolve(&root), 0)) // only strings
	return data
}

type reducer struct {
	root  *jsonschema.Schema
	clean func(text string, limit int) string
	room  int
}

func (r *reducer) reduce(field *jsonschema.Schema, depth int) shape {
	const punctuation = 40
	if r.room -= punctuation; field == nil || depth > maxDepth || r.room < -maxSchema {
		return shape{}
	}
	s := r.resolve(field)
	out := shape{Type: typeOf(s)}
	description := r.text(cmp.Or(field.Description, s.Description))
	switch out.Type {
	case "object":
		out = r.object(s, depth)
	case "array":
		out.Items = new(r.reduce(s.Items, depth+1))
	case "string":
		for _, value := range s.Enum {
			if text, ok := value.(string); ok && !slices.Contains(out.Enum, text) {
				out.Enum = append(out.Enum, r.text(text))
			}
			if r.room <= 0 { // part of a list would forbid the rest
				out.Enum = nil
				break
			}
		}
	}
	out.Description = description
	return out
}

// typeOf is a schema's first type but null or, if it names none, the one that it implies.
func typeOf(s *jsonschema.Schema) string {
	for _, t := range append([]string{s.Type}, s.Types...) {
		if slices.Contains(types, t) {
			return t
		}
	}
	switch {
	case len(s.Properties) > 0:
		return "object"
	case slices.ContainsFunc(s.Enum, func(value any) bool { _, ok := value.(string); return ok }):
		return "string"
	}
	return ""
}

func (r *reducer) object(s *jsonschema.Schema, depth int) shape {
	out := shape{Type: "object", Properties: map[string]shape{}}
	for i, name := range slices.Concat(s.Required, slices.Sorted(maps.Keys(s.Properties))) {
		_, done := out.Properties[name]
		required := i < len(s.Required)
		if done || !fieldName.MatchString(name) || r.room < -maxSchema || r.room <= 0 && !required {
			continue
		}
		r.room -= len(name)
		out.Properties[name] = r.reduce(s.Properties[name], depth+1)
		if required {
			out.Required = append(out.Required, name)
		}
	}
	return out
}

func (r *reducer) text(s string) string {
	if r.room <= 0 {
		return ""
	}
	s = r.clean(s, maxDescription/2)
	r.room -= len(s) + len(`"",`)
	return s
}

// resolve follows references within the schema, and takes the first alternative that is not null.
func (r *reducer) resolve(s *jsonschema.Schema) *jsonschema.Schema {
	for range maxDepth {
		name := s.Ref[strings.LastIndexByte(s.Ref, '/')+1:]
		next := []*jsonschema.Schema{r.root.Defs[name], r.root.Definitions[name]}
		next = slices.DeleteFunc(slices.Concat(next, s.AnyOf, s.OneOf, s.AllOf), func(s *jsonschema.Schema) bool { return s == nil || s.Type == "null" })
		if len(next) == 0 || len(s.Properties) > 0 || s.Type != "" && s.Type != "object" {
			break
		}
		s = next[0]
	}
	return s
}
